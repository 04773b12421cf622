"""`surrogate audit`: the review by day, of a branch or a patch."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from surrogate.cli.main import cli
from surrogate.core.diff import LONGEST_PART, Diff
from tests.review.kit import Judge, decision, met, path_decision, review
from tests.support.repos import git, write_files

PATCH = "--- a/size.py\n+++ b/size.py\n@@ -7,2 +7,2 @@\n def kb(n):\n-    return n\n+    return n / 1024\n"
KB = decision("Is a KB 1000 or 1024 bytes?", "1024", "1000", "return n / 1024", file="size.py")
FOUND = review(met("def kb(n):", text="Sizes are in KB"), decisions=[KB])


def audit(judge, *args, patch=None, code=0):
    if patch is not None:
        Path("change.patch").write_bytes(patch if isinstance(patch, bytes) else patch.encode())
        args = ("--patch", "change.patch", *args)
    done = CliRunner().invoke(cli, ["audit", "--judge", judge.flag, *args], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return json.loads(done.stdout) if "--json" in args and not code else done


@pytest.mark.parametrize(
    "patch",
    [
        PATCH,
        "\ufeff" + PATCH.replace("\n", "\r\n"),
        PATCH.replace("+    return", "\x1b[32m+    return").replace("1024\n", "1024\x1b[m\n"),
        f"From: a\nSubject: Sizes\n\n---\ndiff --git a/size.py b/size.py\nindex 1..2\n{PATCH}",
        PATCH.replace("b/size.py", "size.py\t2031-01-31 10:00").replace("+7,2", "+7,9"),
    ],
    ids=["plain", "bom and crlf", "coloured", "mail", "diff -u with a wrong count"],
)
def test_a_patch_needs_no_repository_and_costs_one_call(patch, home):
    judge = Judge(FOUND | {"decisions": [decision("Which port?", "80", "81", "port = 80"), KB]})
    found = audit(judge, "--goal", "Show sizes in KB", "--json", patch=patch)
    (kb,) = found["decisions"]
    shown = [kb[key] for key in ("chosen", "options", "file", "line", "quote", "standing", "basis")]
    assert shown == ["1024", ["1024", "1000"], "size.py", 8, "return n / 1024", "open", None]
    assert [(each["text"], each["met"]) for each in found["criteria"]] == [("Sizes are in KB", True)]
    assert "dropped" in found["remarks"][0]
    assert (len(judge.prompts("*")), list(home.glob("state/*"))) == (1, [])


@pytest.mark.parametrize(
    ("patch", "why"),
    [(" \n", "empty"), ("Just some words.\n", "not a unified diff"), (PATCH.encode("utf-16"), "UTF-16")],
)
def test_a_patch_that_cannot_be_read_exits_2_and_says_why(patch, why):
    assert why in audit(Judge(FOUND), patch=patch, code=2).stderr


@pytest.mark.parametrize(
    "replies", [(), ({"passed": True, "summary": "Fine."},)], ids=["crashes", "lists nothing"]
)
def test_a_judge_that_fails_exits_1_and_prints_no_list(replies):
    done = audit(Judge(*replies), "--json", patch=PATCH, code=1)
    assert (done.stdout, "nothing was audited" in done.stderr) == ("", True)


def test_a_decision_against_a_preference_comes_first():
    entry = {"id": "path", "situation": "A health check", "prefer": "/_status"}
    Path("mine.yaml").write_text(json.dumps({"preferences": [entry]}))
    against = path_decision("/health", source="preference:path", agrees=False)
    judge = Judge(review(decisions=[KB, against]), ruling=("preference:path", "/_status"))
    said = audit(judge, "--preferences", "mine.yaml", patch=PATCH + "+path = /health\n").stdout
    assert said.index("preference:path, which gives: /_status") < said.index("size.py:8  return n / 1024")


@pytest.mark.parametrize(
    "given", [(), ("main",), ("feature",), ("main..feature",), ("main...HEAD",), ("HEAD~1",)]
)
def test_a_branch_is_read_from_where_it_left_its_base(project, monkeypatch, given):
    monkeypatch.chdir(project / "src")
    git(project, "branch", "feature")
    for branch, name in (("main", "later.py"), ("feature", "尺寸.py")):
        git(project, "switch", "-q", branch)
        write_files(project, {name: "def kb(n):\n    return n / 1024\n"})
        git(project, "add", "-A")
        git(project, "commit", "-qm", f"Add {name}")
    judge = Judge(FOUND)
    assert [each["file"] for each in audit(judge, *given, "--json")["decisions"]] == ["尺寸.py"]
    assert "later.py" not in judge.prompts("review")[0]


def test_a_large_change_is_read_in_parts_and_says_so():
    def added(name, lines):
        return f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n" + "".join(f"+{line}\n" for line in lines)

    rows = [f"row_{n} = {'x' * 90}" for n in range(LONGEST_PART // 80)]
    patch = added("big.py", rows) + added("uv.lock", rows) + PATCH
    judge = Judge(FOUND | {"when": "+    return n / 1024"}, review({"met": None, "text": "Sizes are in KB"}))
    found = audit(judge, "--goal", "Show sizes in KB", "--json", patch=patch)
    assert ([each["chosen"] for each in found["decisions"]], found["criteria"][0]["met"]) == (["1024"], True)
    assert "2 parts" in found["remarks"][0] and "uv.lock" in found["remarks"][1]
    shown = [
        line[1:] for prompt in judge.prompts("review") for line in prompt.split("\n") if line[:5] == "+row_"
    ]
    assert shown == rows


@pytest.mark.parametrize(
    ("quote", "line"),
    [
        ("+  return n/1024", "return n / 1024"),
        ("def kb(n):\n+    return n / 1024", "return n / 1024"),
        ("-    return n\n+    return n / 1024", "return n / 1024"),
        ("return n / 1000", None),
        ("):", None),
        ("", None),
    ],
)
def test_a_quote_is_found_whatever_its_spacing_and_given_as_the_real_line(quote, line):
    found = Diff(PATCH).find(quote, "other.py")
    assert (found and (found.file, found.text)) == (line and ("size.py", line))
