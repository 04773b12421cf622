"""What is taken over from the user's own OpenCode, Gemini CLI and Qwen Code. None of them is started."""

import asyncio
import json
import os
import time
from pathlib import Path

import pytest

from surrogate.agents.registry import adapter_for, billing, hosts_of, keys_at_hand, login_problem
from tests.support.acp import REAL_AGENTS
from tests.support.repos import write_files

AUTH, CONFIG = ".local/share/opencode/auth.json", ".config/opencode/opencode.jsonc"


@pytest.fixture(autouse=True)
def installed(isolated, tmp_path, monkeypatch):
    write_files(tmp_path / "bin", dict.fromkeys(REAL_AGENTS, "#!/bin/sh\nexit 1\n"))
    for program in (tmp_path / "bin").iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def save(files):
    write_files(
        Path.home(),
        {name: each if isinstance(each, str) else json.dumps(each) for name, each in files.items()},
    )


def problem(agent, *pass_env):
    return asyncio.run(login_problem(agent, None, pass_env))


@pytest.mark.parametrize(
    ("agent", "key"),
    [("opencode", "OPENROUTER_API_KEY"), ("gemini", "GEMINI_API_KEY"), ("qwen", "OPENAI_API_KEY")],
)
def test_a_key_in_the_shell_is_used_only_if_the_mandate_names_it(agent, key, monkeypatch):
    monkeypatch.setenv(key, "dummy")
    assert "pass_env" in problem(agent).fix and keys_at_hand(agent) == (key,)
    assert problem(agent, key) is None and billing(agent, [key]) == "metered"


def test_opencode_is_lent_one_login_and_never_its_refresh_token():
    login = {
        "type": "oauth",
        "access": "short",
        "refresh": "once-only",
        "expires": (time.time() + 999) * 1000,
    }
    recent = {"recent": [{"providerID": "openai", "modelID": "m"}]}
    save(
        {
            AUTH: {"openai": login, "groq": {"type": "api", "key": "other"}},
            ".local/state/opencode/model.json": recent,
        }
    )
    setup = adapter_for("opencode").profile.user_setup({}, None)
    assert json.loads(setup.env["OPENCODE_AUTH_CONTENT"]) == {"openai": login | {"refresh": ""}}
    assert (setup.billing, setup.settings["disabled_providers"]) == ("subscription", ["opencode"])
    assert "chatgpt.com" in hosts_of("opencode", ())
    save({AUTH: {"openai": login | {"expires": 1}}})
    assert "has expired" in problem("opencode").what


def test_opencodes_settings_are_read_as_people_write_them_and_what_runs_code_is_left(monkeypatch):
    text = """\ufeff{ // 我的设置\r
      "model": "own/m", "plugin": ["x"], "permission": "allow",\r
      "provider": {"own": {"options": {"baseURL": "http://127.0.0.1:9/v1", "apiKey": "KEY",}}},\r
    }"""
    save({CONFIG: text.replace("KEY", "{file:~/key}"), "key": 'du"mmy\n'})
    settings = adapter_for("opencode").profile.user_setup({}, None).settings
    assert settings["provider"]["own"]["options"]["apiKey"] == 'du"mmy' and not {"plugin", "permission"} & {
        *settings
    }
    assert "localhost:9" in hosts_of("opencode", ())
    save({CONFIG: text.replace("KEY", "{env:OWN_KEY}")})
    monkeypatch.setenv("OWN_KEY", "dummy")
    assert "OWN_KEY" in problem("opencode").what and keys_at_hand("opencode") == ("OWN_KEY",)
    assert problem("opencode", "OWN_KEY") is None
    save({CONFIG: '{\n"model": }'})
    assert "opencode.jsonc is not valid JSON: line 2" in problem("opencode").what


def test_a_google_login_comes_with_a_warning():
    save({".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}}})
    assert problem("gemini")
    save({".gemini/oauth_creds.json": {"refresh_token": "dummy"}})
    setup = adapter_for("gemini").profile.user_setup({}, None)
    assert setup.billing == "subscription" and "can read your Google login" in setup.warnings[0]


def test_qwen_takes_the_key_that_its_own_settings_hold_and_no_other_variable():
    model = {"id": "m", "envKey": "PLAN_KEY", "baseUrl": "http://127.0.0.1:9/v1"}
    save(
        {
            ".qwen/settings.json": {
                "env": {"PLAN_KEY": "dummy", "OTHER": "x"},
                "modelProviders": {"openai": [model]},
            }
        }
    )
    assert adapter_for("qwen").profile.user_setup({}, None).env == {"PLAN_KEY": "dummy"}
    assert hosts_of("qwen", ()) == ("localhost:9",)
