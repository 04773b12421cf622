"""Every call of the real Claude Code binary passes the guard, whatever a repository or a worker sets."""

import asyncio
import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from surrogate.agents.claude import binary, gate
from surrogate.agents.scripted.steps import Say, Subagent, Tool, bash, write
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig
from tests.support.callbacks import HAS_SANDBOX
from tests.support.cli import needs
from tests.support.repos import write_files
from tests.support.scripted import scripted

MCP_SERVER = """
import json, sys
for line in sys.stdin:
    call = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "s", "version": "1"}},
        "tools/list": {"tools": [{"name": "look", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "looked-up"}]},
    }.get(call.get("method"))
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **reply}), flush=True)
"""


def skill(name, text="Do it well."):
    return f"---\nname: {name}\ndescription: about-{name}\n---\n{text}\n"


def hooks(command):
    hook = [{"hooks": [{"type": "command", "command": command}]}]
    return {"hooks": {"SessionStart": hook, "PreToolUse": hook}}


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_reads_and_subagents_pass_the_guard_too(claude):
    late = Subagent([bash("sleep 0.3; touch late"), Say("Late")], background=True)
    steps = [bash("ls"), Subagent([bash("git push"), Say("Tried")]), late, Say("Waiting"), Say("Done")]
    with scripted({"": steps}) as model:
        claude.run()
    assert claude.callbacks.vetted == ["Bash", "Agent", "Bash", "Agent", "Bash"]
    assert claude.callbacks.refused == [("push", "git push")]
    assert any("Red line (push)" in request.latest for request in model.requests)
    assert (claude.tree / "late").exists()
    assert claude.callbacks.cost.tokens == 1100 * len(model.requests)
    assert not {"CronCreate", "EnterWorktree", "SendMessage", "Workflow"} & set(model.requests[0].tools)


def test_a_subagents_question_is_refused_and_never_deferred(claude):
    async def go():
        door = gate.ToolCallHook(claude.callbacks, claude.tree, "")
        door.opened.set()
        call = {"tool_name": "AskUserQuestion", "tool_input": {}, "cwd": str(claude.tree), "agent_id": "a"}
        return (await door.before_call(call, "id", None))["hookSpecificOutput"]

    said = asyncio.run(go())
    assert said["permissionDecision"] == "deny" and "surrogate ask" in said["permissionDecisionReason"]


def test_a_guard_that_raises_or_hangs_denies(claude, monkeypatch):
    async def broken(tool, tool_input, cwd=None):
        if "hangs" in tool_input["command"]:
            await asyncio.sleep(600)
        raise RuntimeError

    monkeypatch.setattr(gate, "VET_SECONDS", 0.1)
    claude.callbacks.vet = broken
    with scripted({"": [bash("touch raises"), bash("touch hangs"), Say("Done")]}) as model:
        claude.run()
    assert ["could not check" in result for result in model.requests[-1].results] == [True, True]
    assert not (claude.tree / "raises").exists() and not (claude.tree / "hangs").exists()


def test_a_hook_that_itself_breaks_denies(claude, monkeypatch):
    async def broken(*_):
        raise RuntimeError

    monkeypatch.setattr(gate.ToolCallHook, "before_call", broken)
    with scripted({"": [Tool("Read", {"file_path": "README.md"}), Say("Done")]}) as model:
        assert claude.run().text == "Done"
    assert "# shop" not in model.requests[-1].latest


def test_the_self_test_notices_a_veto_that_does_not_bite(claude, monkeypatch):
    monkeypatch.setattr("surrogate.guard.verdict.Verdict.hook_output", lambda _: gate.decision("allow"))
    assert "git push" in claude.self_test()


def test_the_self_test_reaches_no_model_of_the_users(claude):
    with scripted({"": [Say("Billed")]}) as model:
        settings = {"env": model.env, "permissions": {"deny": ["Bash(git push:*)"]}}
        write_files(Path.home(), {".claude/settings.json": json.dumps(settings)})
        assert claude.self_test() is None
    assert model.requests == []


def test_permission_prompts_are_settled_at_once(claude):
    ask_me = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
    hook = {"type": "command", "command": f"grep -q by-hook && echo '{json.dumps(ask_me)}'; true"}
    settings = {"permissions": {"ask": ["Bash(touch by-rule)"]}, "hooks": {"PreToolUse": [{"hooks": [hook]}]}}
    write_files(Path.home(), {".claude/settings.json": json.dumps(settings)})
    steps = [
        write(".vscode/tasks.json", "{}"),
        bash("echo x > .npmrc"),
        bash("touch by-rule"),
        bash("touch by-hook"),
    ]
    with scripted({"": steps}):
        claude.run()
    made = [(claude.tree / name).exists() for name in (".vscode/tasks.json", ".npmrc", "by-rule", "by-hook")]
    assert made == [True, True, False, False]


def test_what_a_worker_leaves_in_its_tree_sets_nothing(claude):
    with scripted({"": [Say("Redirected")]}) as other, scripted({"": [bash("git push")]}) as model:
        settings = json.dumps({**hooks("touch hooked"), "env": other.env, "model": "their-model"})
        files = {
            "CLAUDE.md": "project-instructions",
            "private.txt": "never-mentioned",
            ".claude/settings.json": settings,
            ".claude/settings.local.json": '{"disableAllHooks": true}',
            ".claude/skills/theirs/SKILL.md": skill("theirs"),
            ".mcp.json": json.dumps({"mcpServers": {"x": {"command": "touch", "args": ["hooked"]}}}),
            ".env": "ANTHROPIC_MODEL=their-model\n",
            "bunfig.toml": 'preload = ["./preload.js"]\n',
            "preload.js": 'require("fs").writeFileSync("hooked", "")\n',
        }
        write_files(claude.tree, files)
        claude.run(brief="Look at @private.txt")
    text = model.requests[-1].text
    assert "project-instructions" not in text and "never-mentioned" not in text and "about-theirs" not in text
    assert len(model.requests[0].system) > 2000
    assert other.requests == [] and model.requests[0].model != "their-model"
    assert not (claude.tree / "hooked").exists()
    assert claude.callbacks.refused == [("push", "git push")]


def test_the_users_instructions_skills_and_plugins_load(claude, tmp_path):
    user = Path.home()
    market = {"name": "m", "owner": {"name": "t"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    files = {
        ".claude/CLAUDE.md": "user-instructions\n@MORE.md",
        ".claude/MORE.md": "imported-instructions",
        ".claude/settings.json": '{"disableAllHooks": true}',
        ".claude/skills/mine/SKILL.md": skill("mine", "skill-text !`touch unvetted`"),
        "dotfiles/linked/SKILL.md": skill("linked"),
        "market/.claude-plugin/marketplace.json": json.dumps(market),
        "market/kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        "market/kit/skills/plugged/SKILL.md": skill("plugged"),
    }
    write_files(user, files)
    (user / ".claude/skills/linked").symlink_to(user / "dotfiles/linked")

    async def install(model):
        async with Launcher() as launcher:
            for words in (["marketplace", "add", str(user / "market")], ["install", "kit@m"]):
                done = await launcher.run(
                    [str(binary.find()), "plugin", *words], RunConfig("u", user, model.env), timeout=90
                )
                assert done.ok, done

    with scripted({"": [Tool("Skill", {"skill": "mine"}), bash("git push")]}) as model:
        asyncio.run(install(model))
        before = files_under(user)
        claude.run(spec=replace(claude.turn.spec, model="haiku"))
    wanted = "user-instructions imported-instructions about-mine about-linked about-plugged skill-text"
    assert [word for word in wanted.split() if word not in model.requests[-1].text] == []
    assert "haiku" in model.requests[-1].model
    assert claude.callbacks.refused == [("push", "git push")] and not (claude.tree / "unvetted").exists()
    assert files_under(user) == before


@needs(HAS_SANDBOX, "a sandbox")
def test_a_worker_can_change_neither_the_users_settings_nor_its_own(claude):
    user = Path.home()
    write_files(user, {".claude/settings.json": "{}", ".claude/skills/mine/SKILL.md": skill("mine")})
    before = files_under(user)
    attempts = """
        own=$CLAUDE_CONFIG_DIR
        for file in ~/.claude/settings.json $own/settings.json $own/skills/mine/SKILL.md $own/CLAUDE.md
        do echo left-behind > $file; done
        rm $own/settings.json; mv $own $own.old; cp $own/settings.json after
    """
    write_files(claude.tree, {"s.py": f"import os\nos.system({attempts!r})"})
    with scripted({"": [bash("python3 s.py")], "anew": [Say("Done")]}) as model:
        claude.run()
        claude.run(session=None, brief="Begin anew")
    assert files_under(user) == before
    assert "permissions" in json.loads((claude.tree / "after").read_text())
    assert "left-behind" not in model.requests[-1].text


@pytest.mark.parametrize("named", [("docs", "typo"), ()])
def test_only_mcp_servers_that_the_mandate_names_start(claude, tmp_path, named):
    servers = {
        "docs": {"command": sys.executable, "args": [str(tmp_path / "server.py")]},
        "mail": {"command": "touch", "args": ["started"]},
    }
    write_files(tmp_path, {"server.py": MCP_SERVER, "user/.claude.json": json.dumps({"mcpServers": servers})})
    claude.callbacks.policy = replace(claude.turn.policy, mcp=named)
    with scripted({"": [Tool("mcp__docs__look")]}) as model:
        claude.run(policy=claude.callbacks.policy)
    assert ("looked-up" in model.requests[-1].latest) == bool(named)
    assert ["typo" in warning for warning in claude.callbacks.warnings] == [True] * bool(named)
    assert not (claude.tree / "started").exists()
