"""Any program as a worker."""

import subprocess
import sys
from pathlib import Path

import pytest

from surrogate.agents.command.worker import KEPT_BYTES
from surrogate.core.mandate import Command
from tests.support.callbacks import HAS_SANDBOX, Bench
from tests.support.cli import needs
from tests.support.repos import write_files


@pytest.fixture
def running(project, home):
    return lambda *argv, **options: Bench(
        project, home, agent=Command(command=tuple(map(str, argv))), **options
    )


def test_the_brief_is_on_standard_input(running):
    assert running("cat").run(brief="导出 CSV").text == "导出 CSV"


def test_a_long_brief_need_not_be_read(running):
    assert running("echo", "done").run(brief="x" * 5_000_000).text == "done"


def test_only_the_end_of_a_flood_is_kept(running):
    text = running("sh", "-c", r"yes | head -c 8000000; printf '\377last'").run().text
    assert text.endswith("\ufffdlast") and KEPT_BYTES - 10 < len(text) <= KEPT_BYTES


def test_a_failure_has_the_exit_code_and_the_last_words(running):
    ending = running("sh", "-c", "seq 9999; echo broke >&2; exit 3").run()
    assert ending.kind == "error" and "exited 3" in ending.reason and ending.reason.endswith("9999\nbroke")


@pytest.mark.parametrize("sandboxed", {False, HAS_SANDBOX})
def test_a_missing_program_is_named(running, sandboxed):
    ending = running("no-such-agent", sandboxed=sandboxed).run()
    assert ending.kind == "error" and "no-such-agent" in ending.reason


def test_a_server_that_holds_the_pipes_does_not_keep_it_going(running):
    assert running("sh", "-c", "sleep 600 & echo done", sandboxed=False).run().text == "done"


@needs(HAS_SANDBOX, "a sandbox")
def test_a_script_and_its_virtualenv_are_readable_but_not_the_home_around_them(running):
    user = Path.home()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", user / "env"], check=True)
    (next(user.glob("env/lib/*/site-packages")) / "mine.py").write_text("WORD = 'loaded'")
    script = f"#!{user}/env/bin/python\nimport mine, os\nprint(mine.WORD, os.path.exists('{user}/diary'))"
    write_files(user, {"agent.py": script, "diary": "private"})
    (user / "agent.py").chmod(0o755)
    assert running(user / "agent.py", user, sandboxed=True).run().text == "loaded False"
