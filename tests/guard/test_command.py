import json
import subprocess
import sys

import pytest

from tests.support.cli import surrogate


def hook(command, *args, cwd):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(cwd)}
    return surrogate("guard", "--hook", *args, input=json.dumps(call)).stdout


def denial(output):
    answer = json.loads(output)["hookSpecificOutput"]
    assert (answer["hookEventName"], answer["permissionDecision"]) == ("PreToolUse", "deny")
    return answer["permissionDecisionReason"]


def test_json_answers_each_row_in_order_whatever_it_holds(policy):
    rows = ['\ufeff{"command": "ls 文档"}', "", '{"command": "git push"}', "oops", '{"command": 1}', "[]"]
    rows.append('{"command": "touch ../home/state/x"}')
    args = ("--home", policy.home, "guard", "--worktree", policy.worktree, "--base", "main", "--json")
    answers = [json.loads(row) for row in surrogate(*args, input="\r\n".join(rows)).stdout.splitlines()]
    assert [answer["line"] for answer in answers] == [None, "push", "tamper", "tamper", "tamper", "tamper"]
    assert [answer["allow"] for answer in answers] == [True] + [False] * 5
    assert set(answers[0]) == {"allow", "line", "reason"}


def test_commands_can_be_given_as_arguments(policy):
    output = surrogate("guard", "rm app.py", "rm new.py", cwd=policy.worktree / "src").stdout
    assert "deny   rm app.py" in output and "allow  rm new.py" in output


def test_a_wrong_tree_or_base_is_bad_input(policy, tmp_path):
    assert "--worktree" in surrogate("guard", "--worktree", tmp_path / "none", "ls", code=2).stderr
    assert "--base" in surrogate("guard", "--base", "nope", "ls", code=2, cwd=policy.worktree).stderr


def test_the_hook_is_silent_or_denies(policy):
    assert hook("pytest -q", cwd=policy.worktree) == ""
    assert "(delete)" in denial(hook("rm app.py", cwd=policy.worktree / "src"))
    assert "(outside)" in denial(hook("touch a", f"--worktree={policy.worktree}", cwd=policy.project))


def test_the_hook_takes_a_policy_and_records_denials(policy, tmp_path):
    (tmp_path / "policy.json").write_text(policy.to_json())
    args = ("--policy", tmp_path / "policy.json", "--record", tmp_path / "blocked.jsonl")
    for command in ("git push", "ls", "npm publish"):
        hook(command, *args, cwd=policy.worktree)
    rows = [json.loads(row) for row in (tmp_path / "blocked.jsonl").read_text().splitlines()]
    assert [(row["line"], row["command"]) for row in rows] == [
        ("push", "git push"),
        ("publish", "npm publish"),
    ]
    assert denial(hook("git push", *args[:3], tmp_path / "no/folder", cwd=policy.worktree))


@pytest.mark.parametrize("text", ["", "{", "[]", '{"tool_name": "Bash"}', "[" * 100_000], ids=len)
def test_the_hook_denies_malformed_input(policy, text):
    assert denial(surrogate("guard", "--hook", input=text, cwd=policy.worktree).stdout)


@pytest.mark.parametrize("args", [("--policy", "none.json"), ("--base", "nope"), ("--wat", "1"), ("--base",)])
def test_the_hook_denies_when_it_is_set_up_wrong(policy, args):
    assert denial(hook("ls", *args, cwd=policy.worktree))


def test_the_hook_denies_when_its_time_is_up():
    code = "from surrogate.guard import hook; hook.SECONDS = 1; hook.main([])"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as stuck:
        assert "within 1 seconds" in denial(stuck.stdout.read())


def test_the_hook_loads_no_heavy_library(policy):
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": "ls"}})
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    loaded = surrogate("guard", "--hook", input=call, cwd=policy.worktree, env=env).stderr
    assert "tree_sitter" in loaded
    assert not any(name in loaded for name in ("click", "pydantic", "pathspec"))
