"""A real SMTP server on loopback, and messages as Python's own parser reads them."""
import asyncio
import email
import email.policy
import ssl
import subprocess
import threading
from html.parser import HTMLParser

from aiosmtpd.smtp import SMTP, AuthResult


def parse(data):
    """Fails on anything that breaks the rules of the format."""
    assert data.isascii() and b"\n" not in data.replace(b"\r\n", b"")
    message = email.message_from_bytes(data, policy=email.policy.strict)
    assert not any(value.defects for value in message.values())
    return message


def body(message, kind="plain"):
    return message.get_body((kind,)).get_content().replace("\r\n", "\n")


class Page(HTMLParser):
    """The tags and the text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def make_certificate(folder, name="IP:127.0.0.1"):
    """Gives the path of a file with a self-signed certificate and its key."""
    path = folder / "server.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj", "/CN=test",
                    "-addext", f"subjectAltName={name}", "-keyout", path, "-out", path],
                   check=True, capture_output=True)
    return path


class MailServer:
    """Use it in a `with`. `tls` is "starttls", "smtps" or None. `account` is a name and password.

    `refusals` maps an address to the reply to its RCPT. `on_message` is called with the recipient
    of each message that has arrived whole; it may return a reply that refuses it, or HANG_UP.
    """

    HANG_UP = "hang up"

    def __init__(self, certificate=None, tls="starttls", account=None):
        self.tls, self.account = tls, account
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        if tls:
            self.context.load_cert_chain(certificate)
        self.delivered, self.offered, self.refusals = [], [], {}
        self.on_message = lambda recipient: None
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)

    def __enter__(self):
        self.server = self.loop.run_until_complete(self.loop.create_server(
            self.connection, "127.0.0.1", 0, ssl=self.context if self.tls == "smtps" else None))
        scheme = "smtps" if self.tls == "smtps" else "smtp"
        self.url = f"{scheme}://127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        self.thread.start()
        return self

    def __exit__(self, *details):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.server.close()
        self.loop.run_until_complete(self.end_sessions())
        self.loop.close()

    async def end_sessions(self):
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    def connection(self):
        starts_tls = self.tls == "starttls"
        return SMTP(self, hostname="mail.example.org", loop=self.loop, require_starttls=starts_tls,
                    tls_context=self.context if starts_tls else None,
                    authenticator=self.authenticate, auth_required=bool(self.account))

    def authenticate(self, server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login.decode(), given.password.decode()) == self.account,
                          handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.offered.append(address)
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        (recipient,) = envelope.rcpt_tos
        reply = self.on_message(recipient)
        if reply in (None, self.HANG_UP):
            self.delivered.append((recipient, envelope.content))
        if reply == self.HANG_UP:
            server.transport.abort()
        return reply or "250 OK"

    def take(self):
        """The messages since the last call, by recipient. Nobody may have got two."""
        messages = {recipient: parse(data) for recipient, data in self.delivered}
        assert len(messages) == len(self.delivered)
        self.delivered.clear()
        return messages
