"""Bedtime finds out how the night differs from the day, and offers what mends it."""

from pathlib import Path

import pytest

from surrogate.bedtime.private_database import server_programs
from tests.bedtime.evenings import confirmed
from tests.morning.terminal import Terminal
from tests.support.cli import needs, surrogate
from tests.support.nights import needs_sandbox, states, wait_for_rest
from tests.support.repos import commit_files, write_files
from tests.support.scripted import cautious_judge, scripted

pytestmark = needs_sandbox


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch, home):
    monkeypatch.chdir(project)
    yield
    surrogate("stop", code=None)


def described(project, text):
    write_files(project, {".surrogate/project.yaml": f"# Mine.\n{text}"})
    surrogate("prefs", "accept", "--yes")


def start(*flags):
    terminal = Terminal("start", "Add it", "--no-foresight", "--network", "open", *flags)
    terminal.after("Start it now", "n\n")
    return terminal


def test_what_a_check_needs_is_found_by_trying_and_saved(project, tmp_path, monkeypatch):
    check = '#!/bin/sh\ntouch ran; [ -n "$SHOP_MODE" ] && [ -f seed.db ] && [ -d ../shared ] || exit 1\n'
    commit_files(project, {"check": f"{check}# $SHOP_TOKEN ../other", ".gitignore": "*.db\nran\n"})
    write_files(tmp_path, {"shop/seed.db": "", "shop/old.db": "", "shared/a": "", "other/a": ""})
    monkeypatch.setenv("SHOP_MODE", "on")
    monkeypatch.setenv("SHOP_TOKEN", "not needed")
    described(project, "agent: {command: [touch, made]}\ndone_when: [sh check]\n")
    terminal = start()
    terminal.after("Run it outside the sandbox?", "y\n")
    terminal.after("Use that?", "y\n")
    terminal.after("Start the night?", "y\n")
    terminal.end()
    assert states(wait_for_rest()) == {"add-it": "done"}
    [kept] = confirmed()["tasks"]
    assert (kept["copy"], kept["read"], confirmed()["pass_env"]) == (
        ["seed.db"],
        ["../shared"],
        ["SHOP_MODE"],
    )
    assert not (project / "ran").exists()
    assert (project / ".surrogate/project.yaml").read_text().startswith("# Mine.\n")
    assert "already fails" not in surrogate("start", "Add more", code=2).stdout


def test_yes_runs_nothing_outside_the_sandbox_and_the_warning_names_the_cause(project, tmp_path):
    write_files(tmp_path, {"shared/rates": ""})
    check = f"touch {Path.home()}/escaped; cat ../shared/rates; echo Node.js v20; exit 1"
    described(project, f"agent: {{command: [touch, made]}}\ndone_when: ['{check}']\n")
    said = surrogate("start", "Add it", "--yes").stdout
    assert "shop: cat: ../shared/rates: No such file" in said and "`read: [../shared]`" in said
    wait_for_rest()
    assert not (Path.home() / "escaped").exists()


@needs(server_programs(), "PostgreSQL")
def test_a_copied_database_address_gets_a_private_postgresql(project):
    psql = f"{server_programs()}/psql -v ON_ERROR_STOP=1 $DATABASE_URL"
    commit_files(project, {".gitignore": ".env\n", "schema.sql": "create table orders (id int);\n"})
    write_files(project, {".env": "DATABASE_URL=postgresql://me:pw@127.0.0.1:1/shop_dev?sslmode=require\n"})
    work = f"{psql} -f schema.sql -c 'drop table orders' && echo 'select * from orders;' >> schema.sql"
    described(
        project, f'agent: {{command: [sh, -c, "{work}"]}}\ncopy: .env\ndone_when: {psql} -f schema.sql\n'
    )
    terminal = start()
    terminal.after("Give each a private one?", "y\n")
    terminal.after("Start the night?", "y\n")
    assert "pass in a fresh tree" in terminal.end()
    assert states(wait_for_rest()) == {"add-it": "done"}
    assert "shop_dev_night" in (project / ".surrogate/project.yaml").read_text()


def test_the_commands_that_a_model_proposes_count_only_if_the_rehearsal_proves_them(project):
    tests = "import unittest\nclass T(unittest.TestCase):\n    def test(self): open('generated')\n"
    commit_files(project, {"Makefile": "test:\n\tfalse\n", "spec/check_it.py": tests})
    good = "python -m unittest discover -s spec -p 'check_*'"

    def read_back(*setup):
        def judge(request):
            if '"guessed"' in request.text:
                return {"questions": [], "setup": setup, "checks": [good]}
            return cautious_judge(request)

        with scripted(judge=judge):
            return surrogate("start", "Add it", "--metered", code=2).stdout.partition("\nTasks")[2]

    assert good in read_back("touch generated")
    assert good not in read_back("true")
