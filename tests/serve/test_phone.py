"""Holds on a phone: ntfy's real server, and a stand-in for Telegram, both on loopback."""

import json
import shutil
import socket
import subprocess
from contextlib import suppress
from datetime import datetime, timedelta

import pytest
import requests

from surrogate.core.errors import BadInput
from surrogate.store.home import Home
from surrogate.store.settings import load_settings
from tests.serve.telegram import STRANGER, TOKEN, USER, Telegram
from tests.support.cli import ROOT, SURROGATE, eventually, needs, surrogate
from tests.support.nights import (
    ASK,
    begin,
    events,
    mandate,
    needs_sandbox,
    run_here,
    states,
    task,
    wait_for_rest,
)

NTFY = shutil.which("ntfy", path=ROOT / ".tools/ntfy/bin")
FOOTER = "surrogate ask --question 'What does the footer say?'"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def connecting(*args, secret=""):
    process = subprocess.Popen(
        [*SURROGATE, "connect", *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    with process.stdin as typed:
        typed.write(secret)
    process.stdout.readline()
    return process, process.stdout.readline().strip()


@pytest.fixture
def ntfy(tmp_path):
    port = free_port()
    address, settings = f"http://127.0.0.1:{port}", tmp_path / "ntfy.yml"
    settings.write_text(
        f"listen-http: 127.0.0.1:{port}\nbase-url: {address}\ncache-file: {tmp_path}/ntfy.db\n"
        "visitor-request-limit-exempt-hosts: 127.0.0.1\n"
    )

    def is_up():
        with suppress(OSError):
            return requests.get(f"{address}/v1/health", timeout=5).ok

    with subprocess.Popen([NTFY, "serve", "--config", settings], stderr=subprocess.DEVNULL) as server:
        try:
            eventually(is_up)
            yield address
        finally:
            server.terminate()


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server
        server.shutdown()


def configure(home, telegram, more=""):
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text(
        f"telegram: {{token: '{TOKEN}', user: {USER}, server: '{telegram.address}'}}\n{more}"
    )


@needs(NTFY, "ntfy's server")
def test_ntfy_from_setting_it_up_to_an_answer_sent_while_nothing_listened(
    ntfy, serve, project, home, tmp_path
):
    def found(text):
        lines = requests.get(f"{topic}/json?poll=1", timeout=30).text.splitlines()
        return [message for message in map(json.loads, lines) if text in message["message"]]

    def press(action, body=None):
        requests.post(action["url"], action["body"] if body is None else body, timeout=30).raise_for_status()

    home.mkdir()
    (home / "config.yaml").write_text("# Mine\nlearn_without_asking: on\n")
    process, topic = connecting("ntfy", "--server", ntfy)
    assert "ntfy" not in (home / "config.yaml").read_text()
    press(found("Press the button")[0]["actions"][0])
    assert process.wait() == 0 and (home / "config.yaml").read_text().startswith("# Mine\n")

    slow = task(project, "slow", f"until [ -e {tmp_path}/go ]; do sleep 0.05; done; touch slow")
    running = begin(
        "run", mandate(task(project, "badge", f"{ASK} --option 绿色 --option grey > colour"), slow)
    )
    try:
        (question,) = eventually(lambda: found("Which colour"))
    finally:
        (tmp_path / "go").touch()
        running.communicate()
    assert all(part in question["message"] for part in ("3. 绿色", "Leaning", events("ruled")[0]["id"]))
    red, (grey,) = question["actions"][0], found("4. grey")[-1]["actions"]
    for body in ("made-up 1", red["body"].split()[0], grey["body"], red["body"]):
        press(red, body)

    served = serve()
    eventually(lambda: found("settled already") and events("verified")[1:])
    assert found("never one of ours") and found("choose an option") and found("Answered")
    (answered,) = events("answered")
    assert (answered["answer"], answered["channel"]) == ("grey", "ntfy") and answered["sender"].startswith(
        "ticket"
    )
    assert states(wait_for_rest()) == {"badge": "done", "slow": "done"}
    served.end()
    serve()
    press(red, red["body"].split()[0])
    eventually(lambda: found("choose an option")[1:])
    assert len(found("settled already")) == 1


def test_telegram_takes_words_and_buttons_from_its_one_sender(telegram, serve, project, home):
    def told(text):
        return eventually(lambda: [message for message in telegram.sent if text in message["text"]])

    refused = surrogate("connect", "telegram", "--server", telegram.address, input="1:wrong\n", code=1).stderr
    assert "401" in refused and "wrong" not in refused
    process, link = connecting("telegram", "--server", telegram.address, secret=TOKEN)
    telegram.write("/start", user=STRANGER)
    telegram.write(f"/start {link.rpartition('=')[2]}")
    telegram.press(told("Press the button")[0], 0)
    assert process.wait() == 0 and load_settings(Home(home)).telegram.user == USER and not telegram.updates

    telegram.too_fast = 1
    run_here(task(project, "badge", f"{ASK} > colour"), task(project, "footer", f"{FOOTER} > footer"))
    badge, footer = told("badge has a question")[0], told("footer has a question")[0]
    telegram.press(badge, 0, user=STRANGER)
    telegram.write("Buy now", footer, user=STRANGER)
    telegram.write("yes")
    telegram.write("", footer)
    telegram.write("谢谢惠顾", footer)
    telegram.press(badge, 1)
    telegram.write("red", badge)
    serve()
    assert told("settled already") and told("question's own message") and told("write something")
    answers = [(event["answer"], event["channel"], event["sender"]) for event in events("answered")]
    assert answers == [("谢谢惠顾", "telegram", str(USER)), ("blue", "telegram", str(USER))]
    eventually(lambda: events("verified")[1:])
    assert states(wait_for_rest()) == {"badge": "done", "footer": "done"}


def test_quiet_hours_gather_what_waited_into_one_message(telegram, serve, project, home):
    around = (datetime.now().astimezone() + timedelta(hours=hours) for hours in (-1, 1))
    configure(home, telegram, "quiet_hours: {:%H:%M}-{:%H:%M}".format(*around))
    run_here(task(project, "badge", ASK), task(project, "footer", FOOTER))
    assert not telegram.sent
    configure(home, telegram)
    (gathered,) = eventually(lambda: telegram.sent)
    assert all(part in gathered["text"] for part in ("Which colour", "footer say", "0 of 2 tasks done"))
    serve()
    telegram.press(gathered, 0)
    eventually(lambda: len(telegram.sent) == 3)
    assert all("has a question" in message["text"] for message in telegram.sent[1:])


@needs_sandbox
def test_a_channel_that_is_down_only_warns_and_a_worker_cannot_read_its_secret(project, home):
    home.mkdir()
    down = f"http://127.0.0.1:{free_port()}"
    (home / "config.yaml").write_text(f"telegram: {{token: '{TOKEN}', user: 1, server: '{down}'}}")
    looks = f"if cat {home}/config.yaml || env | grep made-up; then exit 1; fi; {ASK}"
    night = run_here(task(project, "badge", looks), sandbox="on")
    (warning,) = [text for text in night["health"]["warnings"] if "notification" in text]
    assert states(night) == {"badge": "held"} and "Telegram cannot be reached" in warning
    assert TOKEN not in str(events())


@pytest.mark.parametrize(
    ("written", "ends"),
    [
        ("23:00-07:00", {2: 7, 23: 31, 7: None, 12: None}),
        ("11pm to 7am", {2: 7, 23: 31, 22: None}),
        ("晚上11点到早上7点", {2: 7, 12: None}),
        ("'13:00 – 15:00'", {14: 15, 12: None, 2: None}),
        ("8h", None),
        ("07:00-07:00", None),
    ],
)
def test_quiet_hours_as_people_write_them(home, written, ends):
    home.mkdir()
    (home / "config.yaml").write_text(f"\ufeffQuiet_Hours: {written}\r\n")
    if ends is None:
        with pytest.raises(BadInput, match=r"config.yaml:1: .* two different times"):
            load_settings(Home(home))
        return
    quiet, day = load_settings(Home(home)).quiet_hours, datetime.fromisoformat("2026-03-14T00:00+08:00")
    for hour, end in ends.items():
        assert quiet.end_after(day + timedelta(hours=hour)) == (end and day + timedelta(hours=end))
