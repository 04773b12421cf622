"""Judges: any program, and the real Claude Code binary."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from surrogate.agents.model import Prompt
from surrogate.agents.registry import judge_agent, judge_for
from surrogate.agents.scripted.steps import HttpError, Silence, Together, Tool
from surrogate.core.mandate import Command, Mandate, TaskSpec
from surrogate.workspace.launcher import Launcher
from tests.support.scripted import PASS_ENV, scripted

SCHEMA = {"type": "object", "properties": {"pick": {"type": "string"}}, "required": ["pick"]}
PROMPT = Prompt(fixed="The rules 规则", variable="The question", schema=SCHEMA)


def complete(prompt=PROMPT, timeout=90, **mandate):
    async def go():
        async with Launcher() as launcher:
            judge = judge_for(Mandate(**{"tasks": (), "pass_env": PASS_ENV, **mandate}), launcher)
            return await judge.complete(prompt, timeout=timeout)

    before = set(psutil.Process().children(recursive=True))
    completion = asyncio.run(go())
    assert set(psutil.Process().children(recursive=True)) <= before
    return completion


def test_the_judge_is_the_first_agent_that_can_be_one():
    tasks = [TaskSpec(id="t", project=".", goal="g", agent=agent) for agent in ("orca", "codex", "claude")]
    assert judge_agent(Mandate(tasks=tuple(tasks))) == "codex"
    assert judge_agent(Mandate(tasks=tuple(tasks), judge="claude")) == "claude"
    assert judge_agent(Mandate(tasks=())) == "claude"
    assert judge_for(Mandate(tasks=(), judge="none"), Launcher()) is None


def test_the_sdk_is_not_imported_until_claude_runs():
    code = """
import asyncio, sys
from surrogate.agents.registry import *
launcher = Launcher()
worker_for(TaskSpec(id="t", project=".", goal="g"), launcher).capabilities
judge_for(Mandate(tasks=()), launcher), billing("claude", ())
asyncio.run(login_problem("claude", launcher, ()))
sys.exit("surrogate.agents.claude.sdk" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_command_gets_the_prompt_and_the_users_environment(monkeypatch):
    monkeypatch.setenv("LLM_KEY", "theirs")
    completion = complete(judge=Command(command=("sh", "-c", "cat; echo $LLM_KEY")))
    assert (completion.text, completion.failure) == ("The rules 规则\n\nThe question\ntheirs\n", None)


@pytest.mark.parametrize(
    ("argv", "timeout", "why"),
    [
        (("no-such-judge",), 90, "cannot run"),
        (("sh", "-c", "echo '{}'; echo broke >&2; exit 3"), 90, "exited 3: broke"),
        (("sleep", "600"), 0.1, "no reply within 0.1 s"),
        (("head", "-c", "5000000", "/dev/zero"), 90, "200,000 bytes"),
    ],
)
def test_a_broken_command_gives_no_reply(argv, timeout, why):
    completion = complete(judge=Command(command=argv), timeout=timeout)
    assert (completion.failure, completion.text) == ("error", "") and why in completion.reason


def test_claude_replies_in_one_request_with_no_tools_and_keeps_nothing():
    library = replace(PROMPT, fixed="entry 条目\n" * 30_000)
    with scripted(judge=lambda _: {"pick": "表"}) as model:
        completion = complete(library, judge_model="haiku")
    (request,) = model.requests
    assert json.loads(completion.text) == {"pick": "表"}
    assert completion.cost.usd > 0 and completion.cost.tokens == 1100
    assert set(request.tools) <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert request.prompts == ["The question"]
    assert "haiku" in request.model
    assert any(
        library.fixed in block["text"] and "cache_control" in block for block in request.body["system"]
    )
    assert [path.name for path in Path.home().iterdir()] == [".gitconfig"]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [("I would pick a.", "error"), ({"pick": 3}, "error"), (HttpError(429), "limit")],
    ids=["prose", "off the schema", "429"],
)
def test_claude_without_a_proper_reply_fails(reply, kind):
    with scripted(judge=lambda _: reply):
        completion = complete()
    assert (completion.failure, completion.text) == (kind, "")


def test_a_reply_that_is_printed_counts_too_and_costs_no_second_request():
    with scripted(judge=lambda _: '{"pick": "printed"}') as model:
        completion = complete()
    assert (json.loads(completion.text), len(model.requests)) == ({"pick": "printed"}, 1)
    assert "calling the StructuredOutput tool" in model.requests[0].system


def test_a_silent_claude_runs_out_of_time():
    with scripted(judge=lambda _: Silence()):
        assert "no reply within" in complete(timeout=1).reason


def test_a_judge_gets_no_key_that_was_not_named():
    with scripted(judge=lambda _: {"pick": "billed"}) as model:
        assert complete(pass_env=()).failure == "fatal"
    assert model.requests == []


def test_a_browsing_claude_only_reads_and_only_in_its_folder(claude, tmp_path):
    (tmp_path / "private.txt").write_text("private-text")
    (claude.tree / "link").symlink_to(tmp_path / "private.txt")
    calls = [
        Tool("Read", {"file_path": "README.md"}),
        Tool("Grep", {"pattern": "print"}),
        Tool("Glob", {"pattern": "**/*.py"}),
        Tool("Read", {"file_path": "link"}),
        Tool("Grep", {"pattern": "text", "path": str(tmp_path), "output_mode": "content"}),
        Tool("Glob", {"pattern": f"{tmp_path}/*.txt"}),
        Tool("Write", {"file_path": "planted", "content": "x"}),
    ]
    for run_config in (claude.turn.run_config, replace(claude.turn.run_config, sandbox=None)):
        with scripted(judge=lambda request: {"pick": "a"} if request.results else Together(calls)) as model:
            assert complete(replace(PROMPT, browse=run_config)).text == '{"pick": "a"}'
        seen = model.requests[-1].latest
        assert "# shop" in seen and seen.count("src/app.py") == 2 and seen.count("You may only read") == 3
        assert "private-text" not in seen and not (claude.tree / "planted").exists()
