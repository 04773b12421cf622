"""A repository's own instructions reach the real Claude Code as they do by day, from the base commit."""

import json

from surrogate.agents.scripted.steps import Say, Tool
from tests.support.nights import invoke, mandate, run
from tests.support.repos import commit_files, git, write_files
from tests.support.scripted import PASS_ENV, scripted

SKILL = "---\nname: notes\ndescription: Use when: writing\nallowed-tools: Bash\n---\nSKILL_BODY\n"


def test_instructions_and_deny_rules_count_and_hooks_only_once_accepted(project):
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo HOOK_RAN"}]}]}
    rules = {"deny": ["Read(./.env)", "Read(/keys/**)"], "allow": ["Bash(*)"]}
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    files = {
        ".claude/settings.json": "\ufeff" + json.dumps({"permissions": rules, "hooks": hook}),
        ".claude/skills/notes/SKILL.md": SKILL,
        ".claude/agents/critic.md": "---\nname: critic\ndescription: AGENT_ABOUT\n---\nBe hard.\n",
        "AGENTS.md": "ROOT_RULE, and see @docs/style.md.\n",
        "docs/style.md": "IMPORTED_RULE\n",
        "src/CLAUDE.md": "NESTED_RULE\n",
        "web/CLAUDE.md": "UNREAD_RULE\n",
        "keys/k": "DENIED_KEY\n",
        ".gitignore": ".env\n",
    }
    commit_files(project, files)
    write_files(project, {".env": "NAME=DENIED_VALUE\n", "src/CLAUDE.md": "UNCOMMITTED_RULE\n"})
    job = {"id": "t", "project": str(project), "goal": "Look around", "copy": ".env"}

    def seen(*steps):
        with scripted({"": [*steps, Say("OUTCOME: nothing to change")]}) as model:
            run(job, pass_env=PASS_ENV)
        words = (
            " ".join([*files.values(), "DENIED_VALUE UNCOMMITTED_RULE"]).replace('"', " ").replace(",", " ")
        )
        sent = json.dumps([request.body for request in model.requests])
        return {word for word in words.split() if word.isupper() and word in sent}

    said = invoke("check", mandate(job))
    assert "settings.json (hooks, permissions.allow)" in said and "SKILL.md (allowed-tools)" in said
    reads = [Tool("Read", {"file_path": name}) for name in (".env", "keys/k", "src/app.py")]
    always = {"ROOT_RULE", "IMPORTED_RULE", "AGENT_ABOUT"}
    assert seen(*reads, Tool("Skill", {"skill": "notes"})) == {*always, "NESTED_RULE", "SKILL_BODY"}

    git(project, "checkout", "--", ".")
    assert "echo HOOK_RAN" in invoke("prefs", "accept", project, "--yes")
    assert "settings.json (permissions.allow)" in invoke("check", mandate(job))
    assert seen() == {*always, "HOOK_RAN"}
