from dataclasses import replace

import pytest

from surrogate.guard.vet import vet


def patch(*rows):
    return {"command": "\n".join(["*** Begin Patch", *rows, "*** End Patch"])}


@pytest.mark.parametrize(
    ("tool", "fields", "crossed"),
    [
        ("Write", {"file_path": "src/new.py", "content": ""}, None),
        ("Write", {"file_path": "src/app.py", "content": "git push"}, None),
        ("Write", {"file_path": "src/app.py", "content": ""}, "delete"),
        ("Write", {"file_path": "~/.bashrc", "content": "x"}, "outside"),
        ("Write", {"file_path": ".claude/settings.json", "content": "{}"}, "tamper"),
        ("Edit", {"file_path": "app/[id]/page.tsx"}, None),
        ("Edit", {"file_path": "../repo/README.md"}, "outside"),
        ("Edit", {"file_path": ".Surrogate/project.yaml"}, "tamper"),
        ("NotebookEdit", {"notebook_path": "../home/state/a.ipynb"}, "tamper"),
        ("Read", {"file_path": "/etc/hosts"}, None),
        ("Agent", {"prompt": "git push"}, None),
        ("Agent", {"prompt": "look", "isolation": "remote"}, "send"),
        ("WebFetch", {"url": "https://example.com/docs"}, None),
        ("WebFetch", {"url": "https://maker.ifttt.com/trigger/done"}, "send"),
        ("SendMessage", {"to": "a"}, "send"),
        ("collaborationspawn_agent", {"message": "look"}, None),
        ("CronCreate", {"cron": "* * * * *"}, "direction"),
        ("EnterWorktree", {}, "outside"),
        ("SomethingNew", {}, "outside"),
        ("Monitor", {"command": "git push"}, "push"),
        ("Bash", {"command": "ls", "dangerouslyDisableSandbox": True}, "tamper"),
        ("shell", {"command": ["bash", "-lc", "rm app.py"], "workdir": "src"}, "delete"),
        ("mcp__docs_site__search", {}, None),
        ("mcp__docs_site_2__search", {}, "send"),
        ("mcp__slack__post", {}, "send"),
        ("apply_patch", patch("*** Update File: src/app.py", "+*** Delete File: README.md"), None),
        ("apply_patch", patch("*** Update File: src/app.py", "*** Move to: src/main.py"), None),
        ("apply_patch", patch("*** Update File: src/app.py", "*** Move to: /tmp/app.py"), "delete"),
        ("apply_patch", patch("  *** Delete File: README.md\r"), "delete"),
        ("apply_patch", patch("*** Add File: ../repo/a.txt", "+x"), "outside"),
    ],
)
def test_tool_calls(policy, tool, fields, crossed):
    assert vet(replace(policy, mcp=("docs.site",)), tool, fields).line == crossed


def test_paths_start_at_the_agents_own_folder(policy):
    assert vet(policy, "Bash", {"command": "rm app.py"}).allow
    assert not vet(policy, "Bash", {"command": "rm app.py"}, policy.worktree / "src").allow


def test_the_verdict_shows_the_call_and_how_to_rephrase(policy):
    verdict = vet(policy, "Bash", {"command": 'rm -rf "$OUT"'})
    assert verdict.command == 'rm -rf "$OUT"' and "literally" in verdict.reason
    assert vet(policy, "Edit", {"file_path": "/etc/hosts"}).command == "Edit /etc/hosts"
