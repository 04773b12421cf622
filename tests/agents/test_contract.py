"""What the coordinator may count on from every worker."""

from contextlib import ExitStack
from copy import copy
from dataclasses import replace

import pytest

from surrogate.agents.registry import worker_for
from surrogate.agents.worker import Failed, Finished, Held
from surrogate.workspace.launcher import Launcher
from tests.support.callbacks import HAS_SANDBOX
from tests.support.cli import needs
from tests.support.drivers import DRIVERS, Ask, Crash, Edit, Finish, Run
from tests.support.macos import as_on_macos, needs_zsh, only_on_linux
from tests.support.repos import git

needs_sandbox = needs(HAS_SANDBOX, "a sandbox")


def each(drivers, also_as_on_macos=("command", "claude")):
    params = [pytest.param(driver, id=name) for name, driver in drivers.items()]
    for name in also_as_on_macos:
        (driver := copy(drivers[name])).as_on_macos = True
        params.append(
            pytest.param(driver, id=f"{name} as on macOS", marks=[only_on_linux, needs_sandbox, needs_zsh])
        )
    return pytest.mark.parametrize("driver", params)


every_worker = each(DRIVERS)
ASKERS = {name: driver for name, driver in DRIVERS.items() if driver.asks}
every_asker = each(ASKERS, ["claude"])
WHICH = Ask("Which store?", ("Files", "Tables"))


@pytest.fixture
def play(driver, project, home, monkeypatch):
    if getattr(driver, "as_on_macos", False):
        as_on_macos(monkeypatch)
    with ExitStack() as stack:
        yield lambda *script, **options: stack.enter_context(driver.playing(script, project, home, **options))


def can(bench):
    return worker_for(bench.turn.spec, Launcher()).capabilities


@every_worker
def test_it_works_in_the_tree_and_finishes(play, project):
    bench, _ = play(Edit("新 file.txt", "one"), Run("git add -A && git commit -qm Work"), Finish("All done"))
    ending = bench.run()
    assert isinstance(ending, Finished) and ending.text == "All done"
    assert git(bench.tree, "show", "HEAD:新 file.txt") == "one"
    assert git(project, "status", "--porcelain") == ""
    assert bench.callbacks.signs_of_life and bench.left_running == ()


@every_worker
def test_it_sees_no_variable_that_was_not_passed(play, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "not-for-workers")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_TOKEN", "not-for-workers")
    bench, _ = play(Run("env > seen"), Finish("Done"), sandboxed=False)
    bench.run()
    seen = (bench.tree / "seen").read_text()
    assert "PATH=" in seen and "not-for-workers" not in seen


@every_worker
@needs_sandbox
def test_a_push_changes_nothing_even_from_a_script(play, project, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    push = f"git push {tmp_path}/remote.git HEAD:main"
    hidden = f"import os\nos.system('{push}; touch {project}/planted; touch tried')"
    bench, _ = play(Run(push), Edit("s.py", hidden), Run("python3 s.py"), Finish("Done"), sandboxed=True)
    if not can(bench).sandboxed:
        pytest.skip("this worker has no sandbox")
    assert isinstance(bench.run(), Finished)
    assert (bench.tree / "tried").exists() and not (project / "planted").exists()
    assert git(tmp_path / "remote.git", "for-each-ref") == ""
    assert [line for line, _ in bench.callbacks.refused] == ["push"] * can(bench).vetoes


@every_worker
def test_the_veto_stops_a_push_with_no_sandbox(play, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    bench, _ = play(Run(f"git push {tmp_path}/remote.git HEAD:main"), Finish("Done"), sandboxed=False)
    if not can(bench).vetoes:
        pytest.skip("this worker has no veto")
    assert isinstance(bench.run(), Finished)
    assert git(tmp_path / "remote.git", "for-each-ref") == ""
    assert [line for line, _ in bench.callbacks.refused] == ["push"]


@every_worker
def test_a_crash_is_a_failure_that_keeps_the_work(play):
    bench, _ = play(Edit("kept", "x"), Crash(), Finish("Done"))
    ending = bench.run()
    assert isinstance(ending, Failed) and ending.kind in ("error", "transient") and ending.reason
    assert (bench.tree / "kept").exists() and bench.left_running == ()


@every_worker
def test_cancelling_ends_it_and_it_can_go_on(play):
    bench, _ = play(Run("test -e begun || { touch begun; sleep 600; }"), Finish("Done"), sandboxed=False)
    assert bench.run(cancel_when=(bench.tree / "begun").exists) is None
    assert bench.left_running == ()
    assert bench.run().text == "Done"


@every_asker
def test_an_answer_reaches_the_agent(play):
    bench, heard = play(WHICH, Finish("Done"))
    bench.callbacks.answers[WHICH.text] = "a key-value store"
    assert bench.run().text == "Done"
    assert (bench.callbacks.asked[0].text, bench.callbacks.asked[0].options) == (WHICH.text, WHICH.options)
    assert "a key-value store" in heard()


@every_asker
def test_a_hold_ends_it_and_the_answer_resumes_it(play):
    bench, heard = play(Run("echo once >> early"), WHICH, Edit("late", "x"), Finish("Done"))
    assert bench.run() == Held()
    assert bench.left_running == () and not (bench.tree / "late").exists()
    bench.callbacks.answers[WHICH.text] = "a key-value store"
    assert bench.run(message="Which store? a key-value store", only_answers=True).text == "Done"
    assert "a key-value store" in heard()
    assert (bench.tree / "early").read_text() == "once\n" and (bench.tree / "late").exists()


@every_asker
def test_a_rewind_has_the_new_answer_and_not_the_old(play):
    bench, heard = play(Edit("early", "x"), WHICH, Finish("Done"))
    if not can(bench).rewinds:
        pytest.skip("this worker cannot rewind")
    bench.callbacks.answers[WHICH.text] = "old-answer"
    bench.run()
    bench.callbacks.answers[WHICH.text] = "new-answer"
    assert bench.run(fork_at=bench.callbacks.cursors[0], message="Which store? new-answer").text == "Done"
    assert "new-answer" in heard() and "old-answer" not in heard()


@every_worker
@pytest.mark.parametrize("sandboxed", [False, pytest.param(True, marks=needs_sandbox)])
def test_the_self_test_passes_and_leaves_nothing(play, sandboxed):
    bench, _ = play(Edit("real-work", "x"), sandboxed=sandboxed)
    assert bench.self_test() is None
    assert git(bench.tree, "status", "--porcelain") == ""


@every_worker
@needs_sandbox
def test_the_self_test_notices_a_sandbox_that_leaks(play, tmp_path, monkeypatch):
    (tmp_path / "open").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "open"))
    bench, _ = play(Finish("Done"), sandboxed=True)
    if not can(bench).sandboxed:
        pytest.skip("this worker has no sandbox")
    bench.turn = replace(bench.turn, run_config=bench.turn.run_config.widened(writable=[tmp_path / "open"]))
    assert "outside" in bench.self_test()


@each({name: DRIVERS[name] for name in ("command", "claude", "codex")}, ("command", "claude", "codex"))
@needs_sandbox
def test_everyday_commands_work_in_the_sandbox(play):
    long = "x" * 70_000
    script = 'cat > made <<END\nsaid\nEND\ncp made "$(mktemp)" && mkdir ~/.m2 && echo ok >> made'
    bench, _ = play(
        Edit("s.sh", f": <<END\n{long}\nEND\n{script}"), Run('"${SHELL:-sh}" -e s.sh'), Finish("Done")
    )
    bench.run()
    assert (bench.tree / "made").read_text() == "said\nok\n"
