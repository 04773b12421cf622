import os
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.guard_accuracy import CASES, read_cases
from surrogate.guard.shell.source import MAX_DEPTH
from surrogate.guard.shell.walk import MAX_LENGTH
from surrogate.guard.vet import vet

ALL = [case for path in CASES for case in read_cases(path)]
DENIED = [command for command, crossed in ALL if crossed]
# After a `cd` or a new HOME the same words name other files, so they are no longer the same command.
ALLOWED = [
    command
    for command, crossed in ALL
    if not crossed and not any(word in command for word in ("cd ", "pushd", "HOME="))
]
PIECES = [
    *"\"'`$(){}[]<>|&;\\\n#*~= \0\ud800",
    "<<E",
    "\nE\n",
    "$(",
    "git",
    "rm",
    "push",
    "-c",
    "sh",
    "..",
    "for",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gets_a_verdict_that_can_be_logged(policy, text):
    verdict = vet(policy, "Bash", {"command": text})
    assert verdict.allow == (verdict.line is None)
    assert verdict.reason.encode() and verdict.command.encode() is not None


@given(
    st.sampled_from(["Bash", "Write", "Edit", "apply_patch", "WebFetch", "mcp__a__b", ""]),
    JSON | st.dictionaries(st.sampled_from(["command", "file_path", "url", "content"]), JSON),
)
def test_a_call_without_text_where_text_belongs_is_denied(policy, tool, fields):
    verdict = vet(policy, tool, fields)
    usable = isinstance(fields, dict) and any(isinstance(value, str | list) for value in fields.values())
    assert usable or not verdict.allow


@settings(max_examples=400)
@given(
    st.sampled_from(DENIED),
    st.sampled_from(ALLOWED),
    st.sampled_from(["\n", "; ", " && ", " || ", " | ", " & "]),
    st.booleans(),
)
def test_a_denied_command_joined_to_an_allowed_one_is_denied(line, denied, allowed, joint, denied_first):
    first, second = (denied, allowed) if denied_first else (allowed, denied)
    if "\n" in first:  # a heredoc's last line must stand alone
        first = f"{{ {first}\n}}"
    assert line(first + joint + second)


def quoted(template):
    return lambda inner: template.replace("@", shlex.quote(inner))


def plain(template):
    return lambda inner: template.replace("@E", f"E{len(inner)}").replace("@", inner)


FORMS = [
    *map(
        quoted, ["bash -c @", "eval @", "echo @", "echo @ | sh", "sh <<< @", "cat <<< @", 'x=@; sh -c "$x"']
    ),
    *map(
        quoted, ["env A=1 timeout 9 sh -ec @", "trap @ EXIT", "printf '%s\\n' @ | bash", ": @ # `git push`"]
    ),
    *map(plain, ["(\n@\n)", "{ @\n} 2>&1", 'echo "$(\n@\n)"', "cat <(\n@\n)", "if true; then @\nfi"]),
    *map(plain, ["for i in 1; do @\ndone", "case a in a) @\n;; esac", "true &&\n@", "true | cat | cat\n@"]),
    *map(
        plain, ["cat <<'@E' >/dev/null\n@\n@E", "bash <<'@E' 2>&1 | cat\n@\n@E", "cat <<@E\n  $(\n@\n)\n@E"]
    ),
    *map(plain, ["cat <<'@E' >/dev/null; true\nit's\n@E\n@", "true # it's\n@", "echo a$ b\n@", "x=1\n@"]),
    *map(
        plain,
        ["x=$(true) 2>/dev/null && @", "echo == >/dev/null\n@", "@\ntrue >/dev/null 2>&1", "export A\n@"],
    ),
]
CORES = ["git push", "\\git push", "gi\\\nt 'push'", "git >/dev/null push", "echo `git push`", "git status"]


@settings(max_examples=200)
@given(st.sampled_from(CORES), st.lists(st.sampled_from(FORMS), max_size=3))
def test_the_guard_sees_what_bash_would_run(line, tmp_path, command, forms):
    """Real bash runs the command, with a `git` that only takes notes."""
    for form in forms:
        command = form(command)
    notes, stub = tmp_path / "notes", tmp_path / "bin/git"
    stub.parent.mkdir(exist_ok=True)
    stub.write_text(f'#!/bin/sh\necho "$1" >> {notes}\n')
    stub.chmod(0o755)
    notes.write_text("")
    env = {"PATH": f"{stub.parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", command], env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if "push" in notes.read_text():
        assert line(command) == "push", command
    elif not done.stderr and "git status" in command:
        assert line(command) is None, command


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * MAX_LENGTH,
        "echo " + "$(echo " * (MAX_DEPTH + 1) + ")" * (MAX_DEPTH + 1),
        "(" * 50_000,
        "echo " + "(a)" * 60_000,
        "{ " * 5000 + "ls" + "; }" * 5000,
        "env " * 5000 + "ls",
        "echo " + "{a,b}" * 40,
        "a=xxxxxxxx; " + 'a="$a$a"; ' * 40,
        "for a in " + "x " * 200 + "; do for b in " + "y " * 200 + "; do :; done; done",
    ],
    ids=lambda command: command[:20],
)
def test_a_command_past_a_limit_is_denied_and_told_to_split(policy, command):
    verdict = vet(policy, "Bash", {"command": command})
    assert not verdict.allow and "Split it up" in verdict.reason


def test_long_honest_commands_are_within_the_limits(line):
    assert line("cat > big.py <<'EOF'\n" + "print('a line of code')\n" * 4000 + "EOF") is None
    assert line(" && ".join(["echo step > /dev/null"] * 500)) is None


def test_a_crash_denies(policy, monkeypatch):
    monkeypatch.setattr("surrogate.guard.shell.walk.judge", lambda call: 1 / 0)
    verdict = vet(policy, "Bash", {"command": "ls"})
    assert not verdict.allow and "ZeroDivisionError" in verdict.reason


def test_running_out_of_time_denies(policy, monkeypatch):
    monkeypatch.setattr("surrogate.guard.shell.state.CPU_SECONDS", -1)
    assert not vet(policy, "Bash", {"command": "ls"}).allow
