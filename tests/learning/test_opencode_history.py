"""The reader of OpenCode's history, on a database that the real program wrote."""

import json
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress
from urllib.request import Request, urlopen

import pytest

from surrogate.agents.opencode import user
from surrogate.agents.opencode.adapter import NO_INSTALL
from surrogate.agents.scripted.steps import Say, Tool, question
from surrogate.learning.transcripts import read_history
from surrogate.store.home import Home
from tests.learning.kit import prefs
from tests.support.acp import real_agent
from tests.support.cli import eventually
from tests.support.repos import write_files


@pytest.mark.timeout(900)
def test_what_the_user_typed_or_chose_is_read_once_and_nothing_else(project, home):
    asked = Tool("question", {"questions": [question("Which client?", "requests", "httpx")]})
    part = Tool(
        "task", {"description": "A part", "prompt": "Never use tabs, subagent", "subagent_type": "general"}
    )
    script = {"Add rates": [asked, part, Say("Shall I add a cache too?"), Say("Fine.")], "": []}
    write_files(
        user.config_folder().parent, {name.removeprefix("config/"): text for name, text in NO_INSTALL.items()}
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{(port := free.getsockname()[1])}"

    def call(path, body=None, timeout=300):
        request = Request(
            url + path, body and json.dumps(body).encode(), {"content-type": "application/json"}
        )
        with urlopen(request, timeout=timeout) as reply:
            return json.loads(reply.read() or "null")

    def is_up():
        with suppress(OSError):
            return call("/global/health", timeout=5)

    def typed(text):
        return {
            "parts": [{"type": "text", "text": text}, {"type": "text", "text": "Always x", "synthetic": True}]
        }

    # These are the routes that its own terminal interface uses.
    with (
        real_agent("opencode", script) as model,
        subprocess.Popen(["opencode", "serve", f"--port={port}"], cwd=project) as server,
    ):
        try:
            eventually(is_up, 300)
            session = f"/session/{call('/session', {'title': 'Rates'})['id']}"
            call(f"{session}/prompt_async", typed("Add rates, and always use pathlib"))
            eventually(lambda: call("/question"), 300)
            first = read_history(Home(home), {}, typed=True)
            call(f"/question/{call('/question')[0]['id']}/reply", {"answers": [["httpx"]]})
            eventually(lambda: len(model.requests_of("Add rates")) == 3 and not call("/session/status"), 300)
            call(f"{session}/message", typed("不要，先别加缓存"))
            headless = ["opencode", "run", "--attach", url, "Never use semicolons, says a script"]
            subprocess.run(headless, cwd=project, check=True, stdin=subprocess.DEVNULL)
        finally:
            server.kill()
    assert [signal.answer for signal in first.signals.values()] == ["Add rates, and always use pathlib"]
    second = read_history(Home(home), first.bookmarks, typed=True)
    assert [(s.kind, s.question.text, s.answer, s.project) for s in second.signals.values()] == [
        ("chose", "Which client?", "httpx", str(project)),
        ("typed", "Shall I add a cache too?", "不要，先别加缓存", str(project)),
    ]
    assert (second.files, second.damaged) == (3, 0)
    assert read_history(Home(home), second.bookmarks, typed=True).files == 0
    with closing(sqlite3.connect(user.database())) as database, database:
        database.execute("UPDATE part SET data = '{torn' WHERE data LIKE '%Fine.%'")
    assert "Signals: 1. Damaged lines skipped: 1" in prefs("learn", "--history", "--judge=none")


def test_a_database_that_cannot_be_read_is_counted():
    write_files(user.data_folder(), {"opencode.db": "This is no database."})
    assert "could not be opened: 1" in prefs("learn", "--history", "--judge=none")
