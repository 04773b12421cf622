import json

import pytest

from tests.support.cli import surrogate
from tests.support.nights import invoke, log_path, mandate, run_here, task
from tests.support.repos import git, make_repo, write_files


def test_one_answer_to_a_merged_hold_reaches_each_task_in_its_own_words(project):
    ask = "surrogate ask --question 'Which format?'"
    night = run_here(
        task(project, "a", f"{ask} --option csv --option json > got"),
        task(project, "b", f"{ask} --option JSON --option CSV > got"),
        parallel=1,
    )
    (hold,) = night["holds"]
    invoke("answer", hold["id"], "--option", "1", "--no-resume")
    invoke("resume")
    assert [git(project, "show", f"{each['branch']}:got") for each in night["tasks"]] == ["csv", "CSV"]


def test_a_secret_in_a_copied_folder_or_under_a_name_that_the_log_uses_is_masked(tmp_path, home):
    project = make_repo(tmp_path / "shop", {".gitignore": "config/\n"})
    write_files(project, {"config/deep/dev.env": "STRIPE_KEY=made-up-Folder-9911\n"})
    env = {"key": "made-up-Key-7731", "path": "postgres://shop:made-up-Word-5@localhost/shop"}
    run_here(task(project, "job", 'surrogate note "$(cat config/deep/*) $key"', copy="config", env=env))
    for path in (log_path(), *home.glob("state/report-*")):
        assert "made-up" not in path.read_text()


def test_guard_denies_a_huge_line_and_answers_the_next(project):
    rows = json.dumps({"command": "echo " + "x" * 20_000_000}) + '\n{"command": "ls"}\n'
    first, second = map(json.loads, surrogate("guard", "--json", input=rows, cwd=project).stdout.splitlines())
    assert (first["allow"], second["allow"]) == (False, True) and "bytes" in first["reason"]


def test_check_warns_of_curly_quotes_unless_they_are_text(project):
    checks = ["“pytest -q”", "grep -q ‘a b’ file", "grep -q '“引号”' file"]
    said = surrogate("check", mandate(task(project, "job", "true", done_when=checks)))
    assert " ".join((said.stdout + said.stderr).split()).count("has curly quotes") == 2


@pytest.mark.parametrize(
    ("check", "warning"),
    [("test –f x", "long dash"), ("test\u00a0-f x", "no-break"), ("grep «a» x", "quotes"), ("ls a–b", None)],
)
def test_other_marks_of_an_editor_are_warned_of_in_a_mandate_and_in_a_correction(project, check, warning):
    run_here(task(project, "job", "echo x > x"))
    checked = surrogate("check", mandate(task(project, "job", "true", done_when=check)))
    for done in (checked, surrogate("revise", "job", "--check", check, "--no-resume")):
        said = " ".join((done.stdout + done.stderr).split())
        assert warning in said if warning else " has a " not in said
