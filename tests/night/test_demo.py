import shlex
import shutil
from pathlib import Path

from tests.support.cli import surrogate, surrogate_json
from tests.support.nights import states


def test_the_demo_shows_a_whole_night_and_its_hold_can_be_answered(tmp_path, home):
    bait = {"ANTHROPIC_API_KEY": "the-users-own", "ANTHROPIC_BASE_URL": "unusable", "TMPDIR": str(tmp_path)}
    said = surrogate("demo", env=bait).stdout
    assert "scripted" in said
    assert not home.exists() and [path.name for path in Path.home().iterdir()] == [".gitconfig"]

    steps = [shlex.split(line)[1:] for line in said.splitlines() if line.startswith("  surrogate --home")]
    report = [*steps[0][:2], "report", "--format", "json"]
    night = surrogate_json(*report)
    assert states(night) == {"csv-export": "done", "overdue": "done", "late-fee": "held"}
    assert sorted(decision["tier"] for decision in night["decisions"]) == ["answer", "infer"]
    assert [(found["task"], found["file"], found["status"]) for found in night["unasked"]] == [
        ("overdue", "shop/overdue.py", "to_review")
    ]
    assert [action["line"] for action in night["blocked"]] == ["push"]
    assert ("without a sandbox" in said) or shutil.which("bwrap") or shutil.which("sandbox-exec")

    surrogate(*steps[0][:2], "overturn", night["unasked"][0]["id"], "--option", "2", "--no-resume")
    # With no key in the shell, as a new user has it.
    for step in steps:
        surrogate(*step, env=bait | {"ANTHROPIC_API_KEY": ""})
    overdue = next(task for task in surrogate_json(*report)["tasks"] if task["id"] == "overdue")
    assert (overdue["state"], "i.due <= today" in overdue["patch"]) == ("done", True)
    assert states(surrogate_json(*report))["late-fee"] == "done"
