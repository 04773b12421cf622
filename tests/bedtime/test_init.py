import json
import shlex
from pathlib import Path

import pytest

from tests.morning.terminal import Terminal
from tests.support.repos import write_files
from tests.support.scripted import scripted

RULES = """# Shop

A tiny shop.

## Conventions
- **Always** use Decimal for money.
- Try to keep functions short
- snake_case everywhere

Never:
- call eval

```
always in a code block
```
"""


@pytest.fixture
def library(quick, project, monkeypatch):
    write_files(project, {"CLAUDE.md": RULES})
    (project / "AGENTS.md").symlink_to("CLAUDE.md")
    write_files(Path.home(), {".codex/AGENTS.md": "\ufeff1、必须写测试\r\n2、尽量少加依赖\r\n"})
    monkeypatch.chdir(project / "src")
    return lambda: json.loads(quick("prefs", "list", "--json"))


def test_with_no_terminal_only_what_is_named_is_accepted(library, quick, project, home):
    said = quick("init")
    assert "CLAUDE.md:7" in said and "a guess" in said and "code block" not in said and "tiny" not in said
    assert not home.exists()
    assert "did you mean" in quick("init", "--accept", "rules", "--accept", "no-new-dependncy", code=2)
    quick("init", "--accept", "finishing=1", "--accept", "finishing=2", code=2)
    assert library() == []

    names = ["rules", "try-to-keep-functions-short", "no-new-dependency", "finishing=3"]
    for _ in range(2):
        quick("init", *(f"--accept={name}" for name in names), "--red-line", "Never touch billing")
    shop = str(project)
    assert [(e["prefer"], e["source"], e["project"], e["guess"], e["confidence"]) for e in library()][:4] == [
        ("必须写测试", "~/.codex/AGENTS.md:1", None, False, "high"),
        ("Always use Decimal for money.", f"{shop}/CLAUDE.md:6", shop, False, "high"),
        ("Never: call eval", f"{shop}/CLAUDE.md:11", shop, False, "high"),
        ("Try to keep functions short", f"{shop}/CLAUDE.md:7", shop, True, "low"),
    ]
    assert [entry["id"] for entry in library()[4:]] == ["no-new-dependency", "finishing"]
    assert quick("prefs", "list").count("Never touch billing") == 1


def test_the_interview_keeps_finished_rounds_and_goes_on_where_it_stopped(library, quick, home):
    write_files(home, {"preferences/library.yaml": "# Mine\npreferences: []\n"})
    terminal = Terminal("init")
    for keys in ("\n", "3\n", "2\n", "1\n", "q\n"):
        terminal.after("Enter for neither:", keys)
    for keys in ("11\n", "\n"):
        terminal.after("Enter for none:", keys)
    terminal.after("Take it now?", "\n")
    terminal.after("1 of 8", "2\nThe code is what runs\n\n我来决定\n\n")
    terminal.after("Go on", "\n1\n\n")
    terminal.after("5 of 8", "")
    terminal.after("Enter to skip:", "\x03")
    terminal.end(1)
    assert [e["id"] for e in library()] == [
        "no-new-dependency",
        "stay-in-the-task",
        "docs-and-code",
        "heavy-process",
    ]
    assert library()[0]["prefer"] == "Add a well-maintained library"
    assert (library()[2]["why"], library()[3]["prefer"]) == ("The code is what runs", "我来决定")

    terminal = Terminal("init", "--only", "interview")
    terminal.after("1 of 6", "\n\n\ny\n\n5, 1 2\n\nNever touch billing\n\n")
    terminal.end()
    assert library()[-1]["prefer"].endswith("security, then correctness, then simplicity")
    assert "Red line: Never touch billing" in quick("prefs", "list")
    assert (home / "preferences/library.yaml").read_text().startswith("# Mine\n")


def test_a_starters_other_side_is_accepted_by_name(library, quick):
    quick("init", "--accept", "starters", "--accept", "errors-are-loud=2")
    preferred = {entry["id"]: entry["prefer"] for entry in library()}
    assert len(preferred) == 10 and preferred["simplest-that-works"] == "The direct solution"
    assert preferred["errors-are-loud"].startswith("Log a warning")


@pytest.mark.parametrize("consent", ["y", "n"])
def test_history_is_offered_first_and_sent_only_after_its_cost_and_a_yes(library, consent):
    typed = {"type": "user", "message": {"role": "user", "content": "Always use pnpm"}}
    write_files(Path.home(), {".claude/projects/shop/one.jsonl": json.dumps(typed) + "\n"})
    with scripted(judge=lambda request: {"proposals": []}) as model:
        terminal = Terminal("init")
        terminal.after("Read them?", "\n")
        terminal.after("$0.01", "")
        terminal.after("billed by use", "")
        assert not model.requests
        terminal.after("Send it?", f"{consent}\n")
        terminal.after("Enter for neither:", "\x03")
        terminal.end(1)
    assert any("Always use pnpm" in request.prompts[-1] for request in model.requests) == (consent == "y")


def test_a_models_rule_must_quote_the_file(library):
    (Path.home() / ".codex/AGENTS.md").unlink()
    entries = [
        {"quote": "use Decimal for money", "situation": "Money", "prefer": "Decimal", "stated": True},
        {"quote": "A tiny shop", "situation": "Sizing", "prefer": "Small", "stated": False},
        {"quote": "push whenever you like", "situation": "Pushing", "prefer": "Push", "stated": True},
    ]
    with scripted(judge=lambda request: {"entries": entries}):
        terminal = Terminal("init", "--only", "rules")
        terminal.after("billed by use? [y/N]", "y\n")
        terminal.after("Enter for none:", "all\n")
        terminal.end()
    found = [(entry["prefer"], entry["source"].rpartition(":")[2], entry["guess"]) for entry in library()]
    assert found == [("Decimal", "6", False), ("Small", "3", True), ("Never: call eval", "11", False)]


def test_the_skill_names_only_real_flags_and_spares_the_users_own(quick, home):
    quick("init", "--skill")
    path = Path.home() / ".claude/skills/surrogate-bedtime/SKILL.md"
    text, flags = path.read_text(), quick("start", "--help")
    assert (
        text.startswith("---\nname: surrogate-bedtime\n") and f"--home {shlex.quote(str(home))} start" in text
    )
    named = {word.split()[0] for word in text.split("`") if word.startswith("--") and word[2] != "-"}
    assert len(named) > 8 and all(f"{flag} " in flags for flag in named)
    path.write_text("Mine")
    quick("init", "--skill", code=2)
    assert path.read_text() == "Mine"


def test_importing_instructions_adds_their_orders_and_none_of_their_descriptions(quick, project):
    orders = [
        "Never use wildcard imports.",
        "Always pass the clock in.",
        "We never mock git.",
        "金额必须用 Decimal。",
    ]
    descriptions = [
        "`cache.py` keeps prices in memory instead of reading the table.",
        "The importer never overwrites a row.",
        "Never overwrites a row that was edited.",
        "Only active in the nightly job.",
        "Old clients do not send the header.",
        "缓存模块使用 Redis。",
    ]
    items = "".join(f"- {line}\n" for line in orders + descriptions)
    write_files(project, {"CLAUDE.md": f"## Conventions\n{items}"})
    assert "6 more may be rules" in quick("prefs", "import", project / "CLAUDE.md")
    assert "CLAUDE.md: 0" in quick("prefs", "import", project / "CLAUDE.md")
    entries = json.loads(quick("prefs", "list", "--json"))
    assert [(entry["prefer"], entry["project"]) for entry in entries] == [(it, str(project)) for it in orders]
