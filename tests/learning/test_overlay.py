"""What the user wrote stays theirs, and a kill leaves the library whole."""

import os
import shutil
import signal
from dataclasses import replace
from itertools import count

import pytest

from surrogate.learning.library_editor import edit_library
from surrogate.store.home import Home
from tests.learning.kit import HTTP, held, listed, morning, prefs, write_library

MINE = """\
# My own words.
preferences:
  - situation: Choosing an HTTP client
    # Since 2024.
    prefer: "Use httpx"  # not requests
    over:
    - requests
    unless: >
      The code is
      synchronous

  # Indents.
  - {id: tabs, situation: Indents, prefer: Tabs}
red_lines: [Never touch billing]
"""
CLIENT = "choosing-an-http-client"


def change(home, name, **fields):
    with edit_library(Home(home)) as editor:
        after = replace(editor.entries[None, name], **fields)
        editor.record(editor.change("reword", (None, name), after, "A test."))


def preferred():
    return [entry["prefer"] for entry in listed()]


def test_a_change_lies_over_the_users_file_and_their_edit_wins(home):
    path = write_library(home, MINE)
    change(home, "tabs", prefer="Spaces")
    assert preferred() == ["Use httpx", "Spaces"] and path.read_text() == MINE
    assert "- prefer     Tabs\n  + prefer     Spaces" in prefs("diff")
    path.write_text(MINE.replace("Tabs}", "Two tabs}"))
    assert preferred() == ["Use httpx", "Two tabs"] and listed("history")[0]["state"] == "parked"
    assert "nothing learned is in force" in prefs("promote", "tabs", code=2)


def test_rollback_undoes_the_last_change_one_by_number_or_all_since_one(home):
    write_library(home, MINE)
    for name, prefer in [("tabs", "a"), (CLIENT, "b"), ("tabs", "c"), ("tabs", "d")]:
        change(home, name, prefer=prefer)
    prefs("rollback")
    assert preferred() == ["b", "c"]
    prefs("rollback", 1)
    assert preferred() == ["b", "Tabs"] and "was rolled back" in prefs("rollback", 3, code=2)
    prefs("rollback", "--to", 0)
    assert preferred() == ["Use httpx", "Tabs"] and "no learned change" in prefs("rollback")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_promote_changes_only_the_lines_that_differ(home, saved):
    path = write_library(home, saved(MINE))
    change(home, CLIENT, situation="Calling a web API", unless="Never: ever", over=())
    before = [entry | {"learned": False} for entry in listed()]
    prefs("promote", CLIENT)
    old = "    over:\n    - requests\n    unless: >\n      The code is\n      synchronous\n"
    new = f'    unless: "Never: ever"\n    id: {CLIENT}\n'
    assert path.read_bytes().decode() == saved(
        MINE.replace(old, new).replace("Choosing an HTTP client", "Calling a web API")
    )
    assert listed() == before and "no learned change" in prefs("rollback")


def test_promote_writes_additions_retirements_and_one_line_entries(home):
    write_library(home, MINE)
    change(home, "tabs", prefer="Spaces")
    prefs("retire", CLIENT)
    prefs("remember", *morning(held(HTTP, "httpx")))
    prefs("promote", "--all")
    shutil.rmtree(home / "learned")
    assert sorted(preferred()) == ["Spaces", "httpx"] and "Never touch billing" in prefs("list")


def test_the_id_of_a_retired_entry_is_not_given_to_a_new_one(home):
    write_library(home, MINE)
    prefs("retire", CLIENT)
    prefs("add", "--situation", "Choosing an HTTP client", "--prefer", "aiohttp")
    assert [entry["id"] for entry in listed()] == [f"{CLIENT}-2", "tabs"]


def test_a_frozen_library_or_entry_does_not_change(home):
    write_library(home, MINE)
    ids = morning(held(HTTP, "httpx"))
    prefs("freeze"), prefs("freeze", "tabs")
    assert "frozen" in prefs("remember", *ids) and "frozen" in prefs("learn") and len(listed()) == 2
    prefs("freeze", "--off"), prefs("remember", *ids)
    assert "frozen" in prefs("retire", "tabs", code=1) and len(listed()) == 3


def test_a_damaged_journal_is_named_and_never_passed_over(home):
    prefs("remember", *morning(held(HTTP, "httpx")))
    with (home / "learned" / "journal.jsonl").open("a") as journal:
        journal.write('{"action": "susp\n')
    assert "journal.jsonl:2: this step is damaged" in prefs("list", code=2)


def killed_at(step, args):
    """Run the command in a child that is killed just before its nth sync, rename or unlink."""
    if (child := os.fork()) == 0:
        calls = count(1)

        def fatal(real):
            return lambda *a, **k: (
                os.kill(os.getpid(), signal.SIGKILL) if next(calls) == step else real(*a, **k)
            )

        os.fsync, os.replace, os.unlink = map(fatal, (os.fsync, os.replace, os.unlink))
        try:
            prefs(*args)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "command", ["remember", "approve 1", "rollback", "promote tabs", "learn --judge=none"]
)
def test_a_kill_at_any_write_leaves_the_library_as_it_was_or_as_it_would_be(home, tmp_path, command):
    write_library(home, MINE)
    change(home, "tabs", prefer="Spaces")
    ids = [name for _ in range(3) for name in morning(held(HTTP, "httpx"))]
    prefs("learn", "--judge=none")
    (home / "config.yaml").write_text("learn_without_asking: on\n")
    args = [*command.split(), *(ids[:1] if command == "remember" else [])]
    shutil.copytree(home, tmp_path / "start")
    before, seen = preferred(), []
    for step in count(1):
        shutil.rmtree(home), shutil.copytree(tmp_path / "start", home)
        if not killed_at(step, args):
            break
        seen.append(preferred())
        listed("proposals"), listed("history")
    assert len(seen) >= 3 and all(library in (before, preferred()) for library in seen)
