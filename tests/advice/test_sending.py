"""`feedback --send`, against a real SMTP server on loopback."""
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.advice import DAY, findings, flowing, hours_run, settings
from support.census import tool
from support.mail import MailServer, body, make_certificate
from support.paths import TOOL
from support.records import write

USER1, USER2, USER3, STAFF = (f"{name}@example.org" for name in "user1 user2 user3 staff".split())


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def server(certificate):
    with MailServer(certificate) as running:
        yield running


class Site:
    """Three users with a finding each; user1 has the most at stake, and user3 the least."""

    def __init__(self, census, server, certificate):
        self.census, self.folder = census, census.folder
        self.mail = {"server": server.url, "ca_file": certificate, "domain": "example.org",
                     "from": "help@example.org"}
        self.load(*(hours_run(f"user{n}", hours=40 - 10 * n, days_ago=5) for n in (1, 2, 3)))

    def load(self, *records):
        write(self.census.spool, *records)
        self.census.ingest("--trust-user")

    def command(self, **mail):
        return ["feedback", "--send", *settings(self.folder, mail=self.mail | mail)]

    def send(self, *options, code=0, **mail):
        return self.census.run(*self.command(**mail), *options, code=code)

    def pass_days(self, days):
        """As if all mail so far had been that much earlier."""
        with closing(sqlite3.connect(self.folder / "census.db.mail")) as history, history:
            history.execute("UPDATE message SET written = written - :s, attempted = attempted - :s",
                            {"s": int(days * DAY)})


@pytest.fixture
def site(census, server, certificate):
    return Site(census, server, certificate)


def test_each_user_gets_one_message_once_and_staff_a_digest(site, server):
    printed = site.send(staff=STAFF).stdout
    messages = server.take()
    assert set(messages) == {USER1, USER2, USER3, STAFF}
    assert messages[USER2]["To"] == USER2 and findings(body(messages[USER2])) == ["barriers"]
    assert "at most 600 core-hours" in body(messages[USER2])
    assert len({message["Message-ID"] for message in messages.values()}) == 4
    assert body(messages[STAFF]) == printed
    assert ("Who was told what user application finding core-hours user1 solver barriers 900 "
            "user2 solver barriers 600 user3 solver barriers 300") in flowing(printed)
    assert "told already: 3" in site.send(staff=STAFF).stdout
    assert server.take() == {}


def test_the_history_outlives_a_rebuild(site, server):
    site.send()
    server.take()
    site.census.run("rebuild")
    assert "told already: 3" in site.send().stdout and server.take() == {}


def test_findings_that_had_no_room_do_not_follow_in_a_second_message(site, server):
    site.load(hours_run(hours=100, shares={"barriers": 0.2, "blocking": 0.2, "tiny-allreduce": 0.2,
                                           "communicators": 0.1}))
    site.send()
    assert len(findings(body(server.take()[USER1]))) == 3
    site.send()
    assert server.take() == {}


def test_the_cool_down_is_for_one_user_and_finding(site, server):
    site.send()
    server.take()
    site.load(hours_run("user1"), hours_run("user2", {"barriers": 0.3, "blocking": 0.3}))
    site.pass_days(6)
    site.send()
    assert {to: findings(body(message)) for to, message in server.take().items()} == {
        USER2: ["blocking"]}
    site.pass_days(0.99)  # a weekly job that starts a little early
    site.send()
    # Not user3, who has run nothing since being told.
    assert {to: findings(body(message)) for to, message in server.take().items()} == {
        USER1: ["barriers"], USER2: ["barriers"]}


def test_a_trial_reaches_only_staff_and_is_not_remembered(site, server):
    site.send("--redirect", "trial@example.org", staff=STAFF)
    assert server.offered == ["trial@example.org"] * 4
    assert b"Subject: [Trial, for user1@example.org] Your solver" in server.delivered[0][1]
    server.delivered.clear()
    site.send()
    assert set(server.take()) == {USER1, USER2, USER3}


def test_writing_files_sends_nothing(site, server):
    site.census.run("feedback", "--out", site.folder / "out",
                    *settings(site.folder, mail=site.mail))
    assert server.offered == [] and len(list(site.folder.glob("out/*.eml"))) == 3


def test_the_cap_holds_back_the_least(site, server):
    done = site.send("--max-messages", 2, staff=STAFF)
    messages = server.take()
    assert set(messages) == {USER1, USER2, STAFF} and "1 held back" in messages[STAFF]["Subject"]
    assert "held back 1" in done.stderr


def test_a_refusal_stops_nobody_else_and_only_a_temporary_one_is_retried(site, server):
    server.refusals = {USER1: "550 5.1.1 no such user", USER2: "451 4.3.0 try later"}
    site.send(code=1, staff=STAFF)
    messages = server.take()
    assert set(messages) == {USER3, STAFF}
    digest = flowing(body(messages[STAFF]))
    assert f"{USER1} refused {server.url} said: 550 5.1.1 no such user" in digest
    assert f"{USER2} to be retried {server.url} said: 451 4.3.0 try later" in digest
    server.refusals = {}
    site.send()
    assert set(server.take()) == {USER2}
    (site.folder / "addresses").write_text("user1 right@example.org\n")
    site.send(addresses="addresses")
    assert set(server.take()) == {"right@example.org"}


def test_a_failed_message_is_retried_after_its_period_unless_stale_or_unwanted(site, server):
    server.on_message = lambda recipient: "452 4.3.1 disk full"
    site.send(code=1)
    server.on_message = {USER3: "452 4.3.1 disk full"}.get
    (site.folder / "opt-out").write_text("user2\n")
    site.send(period="1d", opt_out="opt-out", code=1)
    assert {to: findings(body(message)) for to, message in server.take().items()} == {
        USER1: ["barriers"]}
    server.on_message = lambda recipient: None
    site.pass_days(16)
    assert "could not be sent within mail.retry" in site.send(period="1d", code=1).stdout
    site.send(period="1d")
    assert server.take() == {}


def test_nothing_is_lost_while_the_server_is_down(site, server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = site.send(code=1, server=f"smtp://127.0.0.1:{unused.getsockname()[1]}")
        assert "3 of 3 messages failed" in done.stderr
        unused.listen()
        done = site.send(code=1, timeout=0.2, server=f"smtp://127.0.0.1:{unused.getsockname()[1]}")
        assert "3 of 3 messages failed" in done.stderr
    site.send()
    assert set(server.take()) == {USER1, USER2, USER3}


def test_a_kill_midway_mails_nobody_twice(site, server):
    def kill_at_second(recipient):
        if recipient == USER2:
            sender.kill()
            sender.wait()
    server.on_message = kill_at_second
    with subprocess.Popen([TOOL, *site.command(), "--db", site.census.db]) as sender:
        sender.wait()
    server.on_message = lambda recipient: None
    assert f"{USER2} may have arrived" in flowing(site.send(code=1).stdout)
    site.send()
    assert set(server.take()) == {USER1, USER2, USER3}


def test_a_message_with_no_answer_is_not_sent_again(site, server):
    server.on_message = {USER1: MailServer.HANG_UP}.get
    assert f"{USER1} may have arrived" in flowing(site.send(code=1).stdout)
    site.send()
    assert set(server.take()) == {USER1, USER2, USER3}


def test_a_second_sender_is_refused(site, server):
    second = []
    server.on_message = lambda recipient: second.append(site.send(code=None))
    site.send("--user", "user1")
    assert second[0].returncode == 1 and "another 'mpicensus feedback'" in second[0].stderr


def test_the_digest_says_whether_advice_helped(site, server):
    site.load(hours_run("user4", days_ago=5))
    site.send()
    site.pass_days(3)
    site.load(hours_run("user1", {"none": 0.05}), hours_run("user2", {"barriers": 0.28}),
              hours_run("user3", {"blocking": 0.3}))
    digest = flowing(site.send().stdout)
    assert "Findings told: 4. With runs since: 3. Improved: 1." in digest
    assert "30.0% to 0% 30.0% to 5.0% improved user3" in digest
    assert "30.0% to 0% 30.0% to 30.0% gone, but as much MPI user2" in digest
    assert "30.0% to 28.0% 30.0% to 28.0% not improved" in digest


@pytest.mark.parametrize("tls, mail", [("smtps", {}), (None, {"tls": "no"})])
def test_other_transports(site, certificate, tls, mail):
    with MailServer(certificate, tls) as other:
        site.send(server=other.url, **mail)
        assert len(other.take()) == 3


@pytest.mark.parametrize("tls", ["starttls", "smtps"])
def test_the_certificate_is_verified(site, certificate, tls):
    with MailServer(certificate, tls) as unknown:
        assert "certificate" in site.send(code=1, server=unknown.url, ca_file=None).stderr
    elsewhere = make_certificate(site.folder, "DNS:mail.example.org")
    with MailServer(elsewhere, tls) as misnamed:
        assert "name" in site.send(code=1, server=misnamed.url, ca_file=elsewhere).stderr
    assert unknown.offered == misnamed.offered == []


def test_a_server_without_tls_gets_nothing(site):
    with MailServer(tls=None) as plain:
        assert "STARTTLS" in site.send(code=1, server=plain.url).stderr
        assert plain.offered == []


def test_credentials_come_from_a_private_file(site, server):
    server.account = ("robot", "pass word#1")
    secret = site.folder / "secret"
    secret.write_bytes(b"robot\r\nwrong\r\n")
    secret.chmod(0o644)
    assert "chmod 600" in site.send(code=1, credentials=secret).stderr
    secret.chmod(0o600)
    assert "unencrypted" in site.send(code=1, credentials=secret, tls="no").stderr
    assert "check mail.credentials" in site.send(code=1, credentials=secret).stderr
    secret.write_bytes(b"robot\r\npass word#1\r\n")
    done = site.send(credentials=secret)
    assert len(server.take()) == 3 and "pass word" not in done.stdout + done.stderr


@pytest.mark.parametrize("password, verdict", [
    ("right", "answers; nothing was sent"), ("wrong", "check mail.credentials")])
def test_the_doctor_logs_in_and_sends_nothing(site, server, password, verdict):
    server.account = ("robot", "right")
    secret = site.folder / "secret"
    secret.write_text(f"robot\n{password}\n")
    secret.chmod(0o600)
    config = settings(site.folder, mail=site.mail | {"credentials": secret}, jobs={"sacct": "true"},
                      site={"db": site.census.db}, ingest={"spool": site.census.spool})
    done = tool("doctor", "--launcher", "none", *config, code=None)
    assert verdict in flowing(done.stdout) and server.offered == []


@pytest.mark.parametrize("mail, complaint", [
    ({"server": None}, "set mail.server"), ({"from": None}, "set mail.from"),
    ({"domain": None}, "set mail.domain"), ({"server": "127.0.0.1"}, "must start with smtp://")])
def test_sending_needs_its_settings(site, server, mail, complaint):
    assert complaint in site.send(code=1, **mail).stderr and server.offered == []
