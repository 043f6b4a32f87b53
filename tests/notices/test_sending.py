"""Through the real Apprise, to real servers."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from pi_regress.cli import notify
from pi_regress.errors import InputError
from pi_regress.notices import sender
from pi_regress.notices.text import Notice
from pi_regress.notices.urls import CREDENTIAL, NotPermitted, Recipient, read_recipients
from pi_regress.runtime.scheduler import Scheduler
from tests.conftest import PROJECT
from tests.notices.conftest import FREEZER
from tests.rig import wait_until
from tests.servers import free_port


@pytest.fixture
def trial(rig, cli, tmp_path):
    def run(*urls):
        (tmp_path / "urls").write_text("\n".join(urls))
        rig.configure(FREEZER)
        outcome = cli("notify", "--config", rig.config_file)
        assert "s3cret" not in outcome.out + outcome.err
        return outcome

    return run


def test_an_alarm_reaches_a_webhook_and_a_mailbox_and_no_secret_gets_out(rig, tmp_path, web, mail):
    arguments = []
    web.on_request = lambda: arguments.extend(
        Path(f"/proc/{pid}/cmdline").read_bytes()
        for children in Path("/proc/self/task").glob("*/children")
        for pid in children.read_text().split()
    )
    (tmp_path / "urls").write_text(f"{web.url}\n{mail.url}\n")
    web.status = 503
    rig.gauge(lambda t: 2 * t)
    rig.begin(FREEZER)
    rig.run_for(55)
    assert (len(web.got), len(mail.got)) == (0, 1)
    web.status = 200
    rig.run_for(10)
    rig.stop()
    assert [each["title"] for each in web.got] == [mail.got[0]["Subject"]]
    assert "<b>Ice</b> & co" in web.got[0]["message"] and web.got[0]["type"] == "failure"
    shown = mail.got[0].get_body(["html", "plain"])  # which, depends on Apprise's version
    label = {"html": "&lt;b&gt;Ice&lt;/b&gt;", "plain": "<b>Ice</b>"}[shown.get_content_subtype()]
    assert label in shown.get_content()
    assert "HTTP 503" in rig.logged(event="notify_down")[0]["cause"]
    stored = [path.read_bytes() for path in rig.log_dir.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in each for each in [*stored, *arguments, repr(rig.journal).encode()])


def test_a_trial_says_what_went_wrong_with_each_url(trial, web, mail):
    mail.answers[b"AUTH"] = b"535 s3cret is wrong"
    closed = f"json://127.0.0.1:{free_port()}/s3cret"
    code, out, _ = trial("# mine", web.url, mail.url, closed, "nothing://s3cret", "s3cret")
    lines = out.splitlines()
    assert code == 1 and lines[:3] == [
        "The URL on line 2: sent",
        "The URL on line 3: FAILED: the mail server refused the user name or password",
        "The URL on line 4: FAILED: cannot reach the server: Connection refused",
    ]
    assert ["knows no such URL" in line for line in lines[3:]] == [True, True]
    assert [each["title"] for each in web.got] == ["cellar: trial notice"]


def test_a_recipient_that_fails_neither_repeats_nor_holds_up_the_others_notices(
    rig, trial, tmp_path, mail
):
    def got(name):
        return [each["Subject"].split()[-1] for each in mail.got if name in each["To"]]

    mail.unknown = [b"you@"]
    assert "recipient 2 of 2: the mail server refused" in trial(f"{mail.url},you@example.org").out
    rig.gauge(lambda t: 200 * (5 < t < 10))
    rig.begin()
    rig.run_for(15)
    assert (got("me@"), got("you@")) == (["notice", "ON", "off"], [])
    rig.stop()
    mail.unknown = []
    rig.begin()
    rig.run_for(2)
    assert (got("me@"), got("you@")) == (["notice", "ON", "off"], ["ON", "off"])


def send(url, address=0):
    return sender.Sender(Recipient(1, url)).send(Notice("title", "body", "info"), address)


def test_each_topic_of_a_url_is_sent_to_by_itself(web):
    assert send(f"ntfy://127.0.0.1:{web.port}/one/two?mode=private", 1) == ("", False, 2)
    assert send(f"ntfy://127.0.0.1:{web.port}/one/two?mode=private", 0) == ("", False, 2)
    assert sorted(each["topic"] for each in web.got) == ["one", "two"]


@pytest.mark.parametrize(("status", "is_refused"), [(413, True), (429, False), (503, False)])
def test_a_busy_web_server_has_not_refused_the_text(web, status, is_refused):
    web.status = status
    assert send(web.url).is_refused == is_refused


@pytest.mark.parametrize(("answer", "is_refused"), [(b"554 spam", True), (b"451 later", False)])
def test_a_busy_mail_server_has_not_refused_the_text(mail, answer, is_refused):
    mail.answers[b"DATA"] = answer
    assert send(mail.url)[:2] == (
        f"the mail server answered with error {int(answer[:3])}",
        is_refused,
    )


def test_a_mail_is_sent_even_if_the_server_then_hangs_up(mail):
    mail.answers[b"QUIT"] = None
    assert (send(mail.url).cause, len(mail.got)) == ("", 1)


def test_a_mail_server_has_30_seconds_to_answer(mail):
    code = f"""
import sys
from pi_regress.notices.child import send, smtplib
def connect(self, *_):
    sys.exit(print(self.timeout))
smtplib.SMTP.connect = connect
send({mail.url!r}, 0, "title", "body", "info")
"""
    assert float(subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT)) == 30


def test_a_sender_that_hangs_is_ended(trial, web, monkeypatch):
    monkeypatch.setattr(sender, "MOST_SECONDS", 1)
    web.on_request = (released := threading.Event()).wait
    outcome = trial(web.url)
    released.set()
    assert outcome.code == 1 and "not sent within 1 s" in outcome.out


def test_the_daemon_sends_the_trial_for_a_user_who_may_not_read_the_urls(
    rig, trial, web, monkeypatch
):
    def refuse(_):
        raise NotPermitted("cannot read the URLs")

    monkeypatch.setattr(notify, "read_recipients", refuse)
    alone = trial(web.url)
    assert alone.code == 1 and "sudo pi-regress notify" in alone.err and "no daemon" in alone.err
    rig.gauge(lambda t: 0)
    rig.begin()
    assert rig.while_running(lambda: trial(web.url)) == (0, "The URL on line 1: sent\n", "")
    web.status = 401
    assert "HTTP 401 Unauthorized" in rig.while_running(lambda: trial(web.url)).out
    assert len(web.got) == 1


def test_a_trial_fails_while_the_daemon_has_other_urls(rig, trial, tmp_path, web):
    (tmp_path / "urls").write_text(web.url + "/old")
    rig.gauge(lambda t: 0)
    rig.begin(FREEZER)
    code, out, err = rig.while_running(lambda: trial(web.url))
    assert code == 1 and "sent" in out and "systemctl restart" in err


def test_a_url_that_hangs_holds_up_no_other_and_a_stop_waits_for_it(rig, tmp_path, web, mail):
    from pi_regress.runtime.notices import Notices

    (tmp_path / "urls").write_text(f"{web.url}\n{mail.url}\n")
    web.on_request = (released := threading.Event()).wait
    rig.gauge(lambda t: 0)
    daemon = rig.begin(FREEZER.replace("notify:", "#"))
    rig.run_for(3)
    config, status = rig.configure(FREEZER), daemon.status()
    notices = Notices(config, Scheduler(rig.clock), lambda: status, print)
    notices.announce({"event": "alarm", "alarm": "warm", "state": "on", "time": status["time"]})
    notices._compose()
    wait_until(lambda: mail.got)
    assert not web.got
    web.on_request = lambda: None
    released.set()
    wait_until(lambda: web.got)
    notices.close()
    again = Notices(config, rig.simulator, lambda: status, print)
    rig.run_for(1)
    again.close()
    assert (len(web.got), len(mail.got)) == (1, 1)


def test_the_daemon_imports_no_network_library():
    code = "import sys, pi_regress.cli.run, pi_regress.runtime.notices; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT, text=True).split()
    assert "pi_regress.notices.sender" in modules
    assert not {"apprise", "requests", "ssl", "smtplib"} & set(modules)


def test_the_credential_as_people_write_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    text = '\ufeff# mine\r\n\r\n a://x/#room  # phone\r\n"b://y?to=p,q", c://z\r\na://x/#room'
    (tmp_path / CREDENTIAL).write_bytes(text.encode())
    wanted = [(3, "a://x/#room"), (4, "b://y?to=p,q"), (4, "c://z")]
    assert read_recipients(None) == [Recipient(*each) for each in wanted]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"# none\n", "holds no URL"),
        ("a://s3cret".encode("utf-16"), "not UTF-8"),
        (b"".join(b"a://s3cret/%d\n" % n for n in range(11)), "may hold 10 URLs"),
    ],
)
def test_a_file_that_cannot_be_used(tmp_path, data, problem):
    (tmp_path / "urls").write_bytes(data)
    with pytest.raises(InputError, match=problem) as refusal:
        read_recipients(tmp_path / "urls")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "section", ["a://s3cret", "[a://s3cret]", "{urls: [a://s3cret]}", "{urls_file: a://s3cret}"]
)
def test_a_url_in_the_configuration_is_refused_unquoted(rig, section):
    with pytest.raises(InputError, match="every user can read") as refusal:
        rig.configure(f"notify: {section}")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(("section", "is_on"), [("", 1), ("{}", 1), ("true", 1), ("no", 0)])
def test_the_section_needs_no_keys(rig, section, is_on):
    assert bool(rig.configure(f"notify: {section}").notify) == is_on
