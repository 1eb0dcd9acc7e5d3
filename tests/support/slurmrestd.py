"""A stand-in for slurmrestd on loopback, for the versions and failures that the real one lacks.

It serves the captured jobs of v0.0.38, in the shapes that Slurm's data parsers give later versions.
"""
import copy
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from support.jobs import SAMPLES

TOKEN = "header.payload.signature"
CAPTURED = json.loads((SAMPLES / "rest-jobs.json").read_text())["jobs"]
NO_VALUE = 2 ** 32 - 2
OLD_PARAMETERS = {"start_time", "end_time", "skip_steps", "cluster"}
NEW_FLAGS = {"show_duplicates", "disable_truncate_usage_time", "scheduler_unset"}


def in_version(job, version):
    job = copy.deepcopy(job)
    if version >= 39:
        for group, name in ("time", "limit"), ("array", "task_id"), ("het", "job_offset"):
            value = job[group][name]
            job[group][name] = {"set": value is not None, "infinite": False, "number": value or 0}
        job["time"]["start"] = job["time"]["start"] or NO_VALUE
    if version >= 40:
        state = job["state"]["current"]
        job["state"]["current"] = ["PENDING", state] if state == "REQUEUED" else [state]
    return job


def failure(number, text):
    return {"errors": [{"error_number": number, "error": text}], "jobs": []}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((url.path, dict(parse_qsl(url.query)), self.headers))
        if url.path != "/openapi/v3" and self.server.mishaps:
            mishap = self.server.mishaps.pop(0)
            if mishap:
                return mishap(self)
        self.reply(*self.server.answer(*self.server.requests[-1]))

    def reply(self, status, body, length=None, **headers):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length or len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingTCPServer):
    """`mishaps` answer the next requests for jobs, each given the handler; None lets one pass."""
    daemon_threads = True

    def __init__(self, versions=(38,), certificate=None, socket_path=None):
        if socket_path:
            self.address_family = socket.AF_UNIX
        super().__init__(str(socket_path) if socket_path else ("127.0.0.1", 0), Handler)
        self.versions, self.requests, self.mishaps = versions, [], []
        self.jobs = CAPTURED
        self.closing = threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = (f"unix:{socket_path}" if socket_path else
                    f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_address[1]}")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def periods(self):
        return [tuple(int(query[name].removeprefix("uts")) for name in ("start_time", "end_time"))
                for _, query, _ in self.requests if query]

    def answer(self, path, query, headers):
        if not headers["X-SLURM-USER-NAME"] or headers["X-SLURM-USER-TOKEN"] != TOKEN:
            return 401, "Authentication failure"
        paths = {f"/slurmdb/v0.0.{version}/jobs": version for version in self.versions}
        if path == "/openapi/v3":
            listed = [name + "/" * (version >= 40) for name, version in paths.items()]
            return 200, {"paths": {name: {} for name in [*listed, "/slurm/v0.0.44/jobs"]}}
        if path not in paths:
            return 404, "Unable find requested URL"
        if paths[path] < 40 and not query.keys() <= OLD_PARAMETERS:
            return 500, failure(9000, "Query empty or not RFC7320 compliant")
        jobs = [in_version(job, paths[path]) for job in self.jobs]
        if paths[path] >= 40 and not query.keys() >= NEW_FLAGS:
            jobs = [job for job in jobs if "REQUEUED" not in job["state"]["current"]]
        if not jobs and paths[path] == 38:
            return 200, (SAMPLES / "rest-empty.json").read_text()
        return 200, {"jobs": jobs, "errors": [], "warnings": []}
