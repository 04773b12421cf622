"""The user's settings and login apply to the real Codex binary, and stay as they were."""

import asyncio
import base64
import json
import sys
import time
import tomllib
from dataclasses import replace

import pytest

from surrogate.agents import registry
from surrogate.agents.codex.settings import CodexSettings
from surrogate.agents.scripted.steps import HttpError, Say, Tool, bash
from surrogate.agents.worker import Finished
from surrogate.workspace.launcher import Launcher
from tests.agents.codex.support import (
    chatgpt,
    configure,
    needs_codex,
    responses,
    snapshot,
    user_folder,
)
from tests.support.repos import write_files

SKILL = "---\nname: {0}\ndescription: The {0} skill\n---\nBody of {0}.\n"
MCP_SERVER = """
import json, pathlib, sys
pathlib.Path(sys.argv[1]).touch()
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "docs", "version": "1"}},
    "tools/list": {"tools": [{"name": "look", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "found in the docs"}]},
}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        result = results.get(message["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def token(name, seconds=86_400):
    account = {"chatgpt_account_id": "account", "chatgpt_user_id": "user", "chatgpt_plan_type": "plus"}
    claims = {"exp": int(time.time()) + seconds, "https://api.openai.com/auth": account}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.{name}"


def save_login(**fields):
    write_files(user_folder(), {"auth.json": json.dumps(fields)})


def subscription(access):
    tokens = {"id_token": access, "access_token": access, "refresh_token": "once", "account_id": "account"}
    return {"OPENAI_API_KEY": None, "tokens": tokens, "last_refresh": "2026-01-01T00:00:00Z"}


def passing(codex, *names):
    codex.turn = replace(codex.turn, run_config=replace(codex.turn.run_config, pass_env=names))


def holders_of(secret, folder):
    return [path for path, data in snapshot(folder).items() if data and secret.encode() in data]


def login_problem(*pass_env):
    async def probe():
        async with Launcher() as launcher:
            return await registry.login_problem("codex", launcher, pass_env)

    return asyncio.run(probe())


@needs_codex
def test_guidance_skills_and_named_mcp_servers_apply_and_the_users_folder_is_untouched(codex, tmp_path):
    write_files(user_folder(), {"AGENTS.md": "Be brief.", "skills/own/SKILL.md": SKILL.format("own")})
    write_files(user_folder(), {"prompt.md": "My own instructions."})
    write_files(
        tmp_path, {"user/.agents/skills/shared/SKILL.md": SKILL.format("shared"), "mcp.py": MCP_SERVER}
    )
    servers = {
        name: {"command": sys.executable, "args": [str(tmp_path / "mcp.py"), f"{name}-started"]}
        for name in ("docs", "mail")
    }
    codex.callbacks.policy = policy = replace(codex.turn.policy, mcp=("docs", "absent"))
    steps = [Tool("mcp__docs__look"), bash(f"cat {user_folder()}/skills/own/SKILL.md")]
    with responses(
        {"": steps},
        mcp_servers=servers,
        model_instructions_file="prompt.md",
        notify=["touch", "notified"],
        features={"hooks": False},
    ) as model:
        before = snapshot(user_folder())
        assert codex.run(policy=policy).text == "Done."
    assert snapshot(user_folder()) == before
    for part in ("Be brief.", "- own:", "- shared:", "My own instructions."):
        assert part in model.requests[0].system
    assert "found in the docs" in model.requests[1].latest and "Body of own." in model.requests[2].latest
    assert codex.callbacks.vetted == ["mcp__docs__look", "Bash"]
    assert {path.name for path in codex.tree.iterdir()} == {".git", "README.md", "src", "docs-started"}
    assert codex.callbacks.warnings == ["the mandate names the MCP server absent, which Codex does not have"]


@needs_codex
@pytest.mark.parametrize(
    ("variable", "provider"),
    [("CODEX_API_KEY", {"requires_openai_auth": True}), ("ROUTER_KEY", {"env_key": "ROUTER_KEY"})],
)
def test_a_key_is_used_only_if_named_and_commands_never_see_it(codex, monkeypatch, variable, provider):
    monkeypatch.setenv(variable, "dummy-metered-key")
    monkeypatch.setenv("SHOP_TOKEN", "for-the-project")
    with responses({"": [bash("env")]}, provider=provider) as model:
        refused = codex.run()
        assert refused.kind == "fatal" and variable in refused.reason and not model.requests
        passing(codex, variable, "SHOP_TOKEN")
        codex.run()
    assert model.requests[0].headers["authorization"] == "Bearer dummy-metered-key"
    seen = model.requests[1].latest
    assert "SHOP_TOKEN=for-the-project" in seen and "dummy-metered-key" not in seen
    assert not holders_of("dummy-metered-key", codex.turn.state_dir)


@needs_codex
@pytest.mark.parametrize("expired", [True, False], ids=["expired", "rejected"])
def test_a_subscription_is_renewed_in_the_users_store_and_stays_out_of_the_task(codex, monkeypatch, expired):
    old, new = token("old-access", -60 if expired else 86_400), token("new-access")
    save_login(**subscription(old))
    steps = [Say("Done")] if expired else [HttpError(401, times=1), Say("Done")]
    with chatgpt({"access_token": new, "id_token": new, "refresh_token": "second-refresh"}) as backend:
        monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", f"{backend.url}/oauth/token")
        passing(codex, "CODEX_REFRESH_TOKEN_URL_OVERRIDE")
        with responses(
            {"": steps},
            provider={"requires_openai_auth": True},
            chatgpt_base_url=f"{backend.url}/backend-api",
        ) as model:
            ending = codex.run()
    assert isinstance(ending, Finished), ending
    assert model.requests[-1].headers["authorization"] == f"Bearer {new}"
    assert backend.spent.count("once") == 1
    assert (
        json.loads((user_folder() / "auth.json").read_text())["tokens"]["refresh_token"] == "second-refresh"
    )
    assert {path.name for path in user_folder().iterdir()} <= {"auth.json", "auth.json.lock", "config.toml"}
    assert not holders_of("second-refresh", codex.turn.state_dir) + holders_of(new, codex.turn.state_dir)


def test_billing_follows_the_login_that_will_be_used(monkeypatch):
    monkeypatch.setenv("CODEX_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    assert registry.billing("codex", []) == "unknown"
    assert registry.billing("codex", ["OPENAI_API_KEY"]) == "metered"
    save_login(**subscription(token("access")))
    assert registry.billing("codex", []) == registry.billing("codex", ["OPENAI_API_KEY"]) == "subscription"
    assert registry.billing("codex", ["CODEX_API_KEY"]) == "metered"
    save_login(OPENAI_API_KEY="dummy")
    assert registry.billing("codex", []) == "metered"


@needs_codex
def test_bedtime_names_what_would_stop_codex(monkeypatch):
    with responses(provider={"requires_openai_auth": True}):
        assert "codex login" in login_problem().fix
        save_login(OPENAI_API_KEY="dummy")
        assert login_problem() is None
    with responses(model_reasoning_summary=7):
        problem = login_problem()
        assert "model_reasoning_summary" in problem.what and "config.toml" in problem.fix
    write_files(user_folder(), {"config.toml": "model = \n"})
    assert "config.toml" in login_problem().what and "line 1" in login_problem().what
    configure({})
    monkeypatch.setenv("PATH", "/nowhere")
    assert "npm install" in login_problem().fix


def test_a_config_as_people_save_it_is_carried_over_whole(tmp_path):
    text = '# 设置\nmodel = "m"\nlimit = 1e3\nday = 2026-01-02\n\n'
    text += '[a."b.c"]\nsays = """说 "x"\n😀"""\n[[a.list]]\non = true\n'
    user_folder().mkdir()
    (user_folder() / "config.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    CodexSettings.of_user().write_codex_home(tmp_path / "own")
    carried = tomllib.loads((tmp_path / "own" / "config.toml").read_text())
    assert carried == tomllib.loads(text) | {"mcp_servers": {}, "model_providers": {}}


@pytest.mark.parametrize("link", ["own", "own/config.toml", "own/skills"])
def test_a_link_that_a_worker_left_is_never_written_through(tmp_path, link):
    write_files(tmp_path, {"precious/config.toml": "mine"})
    before = snapshot(tmp_path / "precious")
    (tmp_path / link).parent.mkdir(exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / "precious" / ("config.toml" if link.endswith(".toml") else ""))
    CodexSettings.of_user().write_codex_home(tmp_path / "own", guidance=True)
    assert snapshot(tmp_path / "precious") == before and not (tmp_path / link).is_symlink()
