"""Past conversations. The rows have the shapes that Claude Code and Codex write."""

import json
import subprocess
from pathlib import Path

import pytest

from surrogate.agents.claude import binary
from surrogate.agents.scripted.steps import Say, bash
from surrogate.learning import transcripts
from surrogate.report.templating import shipped
from surrogate.store.home import Home
from tests.learning.kit import ACCEPT, Judge, listed, prefs, proposing
from tests.support.cli import needs
from tests.support.scripted import scripted

ASKED = {"id": "db", "question": "Which database?", "options": [{"label": "sqlite"}, {"label": "postgres"}]}


def user(content, **keys):
    return {"type": "user", "message": {"role": "user", "content": content}, "entrypoint": "cli"} | keys


def picked(answer):
    result = {"questions": [ASKED], "answers": {ASKED["question"]: answer}}
    return user([{"type": "tool_result", "content": "Answered"}], toolUseResult=result)


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_typed(text):
    return codex(
        "event_msg",
        type="item_completed",
        item={"type": "UserMessage", "content": [{"type": "text", "text": text}]},
    )


def write(name, *rows):
    folder = ".codex/sessions/2026/03/01" if name.startswith("rollout") else ".claude/projects/-code-shop"
    (path := Path.home() / folder / f"{name}.jsonl").parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.writelines(row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n" for row in rows)
    return path


def heard():
    signals = transcripts.read_history(Home.locate(), {}, typed=True).signals.values()
    return [(signal.answer, signal.question and signal.question.text) for signal in signals]


def test_of_claude_codes_rows_only_what_the_human_typed_or_chose_is_taken():
    queued = {"type": "queued_command", "prompt": "and no semicolons", "commandMode": "prompt"}
    write(
        "one",
        user(
            "always use pnpm<system-reminder>injected</system-reminder>\n```\npasted\n```",
            origin={"kind": "human"},
        ),
        user([{"type": "tool_result", "content": "output"}], toolUseResult={"stdout": "output"}),
        user([{"type": "text", "text": "a skill's text"}], isMeta=True),
        user("a summary", isCompactSummary=True),
        user("an order to a subagent", isSidechain=True),
        user("a task has finished", origin={"kind": "task-notification"}),
        user("<bash-stdout>output</bash-stdout>"),
        user("[Request interrupted by user]"),
        picked("postgres"),
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Tabs or spaces?"}]}},
        user(
            [{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "spaces"}]
        ),
        {"type": "attachment", "attachment": queued},
        {
            "type": "attachment",
            "attachment": queued | {"origin": {"kind": "peer"}, "prompt": "another agent"},
        },
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Shall I push to origin?"}]}},
        user("sure"),
        user("yes, push"),
    )
    assert heard() == [
        ("always use pnpm", None),
        ("postgres", "Which database?"),
        ("spaces", "Tabs or spaces?"),
        ("and no semicolons", None),
    ]


def test_of_codexs_rows_only_what_the_human_typed_or_chose_is_taken():
    call = {"name": "request_user_input", "arguments": json.dumps({"questions": [ASKED]}), "call_id": "a"}
    output = json.dumps({"answers": {"db": {"answers": ["postgres"]}}})
    write(
        "rollout-one",
        codex("session_meta", cwd="/code/shop", originator="codex-tui", source="vscode"),
        codex(
            "response_item",
            type="message",
            role="user",
            content=[{"type": "input_text", "text": "# AGENTS.md"}],
        ),
        codex_typed("always use pnpm"),
        codex("response_item", type="function_call", **call),
        codex(
            "response_item",
            type="function_call_output",
            call_id="shell",
            output=output.replace("postgres", "x"),
        ),
        codex("response_item", type="function_call_output", call_id="a", output=output),
    )
    assert heard() == [("always use pnpm", None), ("postgres", "Which database?")]


def test_conversations_of_workers_and_other_programs_are_left_out(home):
    assert transcripts.BRIEF_MARK in (shipped("templates") / "brief.md.j2").read_text()
    write("tree", user("words", cwd=str(home / "worktrees" / "a")))
    write("orca", user(f"# Task\n{transcripts.BRIEF_MARK}."), user("an answer of ours"), picked("sqlite"))
    write("one/subagents/agent", user("words"))
    for number, meta in enumerate(
        [{"source": "exec"}, {"source": {"subagent": {}}}, {"originator": "decision_surrogate"}]
    ):
        write(f"rollout-{number}", codex("session_meta", **meta), codex_typed("words"))
    assert heard() == []


@needs(binary.find(), "Claude Code")
def test_a_real_transcript_reads_without_damage_and_a_headless_prompt_is_nobodys_typing(project):
    with scripted({"pnpm": [bash("echo output"), Say("Done")]}):
        subprocess.run(
            [binary.find(), "-p", "use pnpm"], cwd=project, input="", check=True, capture_output=True
        )
    history = transcripts.read_history(Home.locate(), {}, typed=True)
    assert (history.files, history.damaged, history.signals) == (1, 0, {})


def test_history_is_sent_only_on_request_and_with_leave_masked_and_once(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    key = "sk-ant-" + "A1b2" * 8
    write("one", user(f"always use pnpm; the key is {key} or hunter2-hunter2"))
    rule = {"situation": "Installing packages", "prefer": "pnpm"}
    judge = Judge(propose=proposing(rule), critic=ACCEPT)
    prefs("learn", judge.flag)
    refusal = prefs("learn", "--history", judge.flag, code=2)
    assert "1 of your messages" in refusal and "about $0.01" in refusal and judge.prompts() == []

    prefs("learn", "--history", "--yes", judge.flag)
    sent = "".join(judge.prompts())
    assert "always use pnpm" in sent and key not in sent and "hunter2" not in sent
    assert len(listed("proposals")) == 1 and listed() == []

    write("one", user("never use yarn"))
    judge = Judge(propose=proposing())
    prefs("learn", "--history", "--yes", judge.flag)
    assert "never use yarn" in judge.prompts()[0] and "always use pnpm" not in judge.prompts()[0]
    assert "Conversations read: 0" in prefs("learn", "--history", judge.flag)


def test_what_a_failed_judge_or_none_did_not_see_is_read_again():
    write("one", user("always use pnpm"))
    prefs("learn", "--history", "--judge=none")
    prefs("learn", "--history", "--yes", Judge().flag, code=1)
    assert "Signals: 1." in prefs("learn", "--history", "--yes", Judge(propose=proposing()).flag)


def test_damaged_lines_are_counted_and_a_repeated_choice_is_seen_across_runs(monkeypatch):
    monkeypatch.setattr(transcripts, "LONGEST_LINE", 5000)
    damage = [b"{broken\n", b"\xff\xfe\x00\n", b"[1]\n", b"[" * 4000 + b"\n", user(7), b"\r\n"]
    write("one", *damage, user("x" * 12000), picked("postgres"))
    shown = prefs("learn", "--history", "--judge=none")
    assert "Signals: 1. Damaged lines skipped: 5. Lines too long to read: 1." in shown

    row = json.dumps(picked("postgres")).encode() + b"\n"
    write("two", row[:40])
    prefs("learn", "--history", "--judge=none")
    write("two", row[40:])
    prefs("learn", "--history", "--judge=none")
    assert [proposal["after"]["prefer"] for proposal in listed("proposals")] == ["postgres"]


@pytest.mark.parametrize("most", [2, 3])
def test_a_long_history_is_taken_a_part_at_a_time(monkeypatch, most):
    monkeypatch.setattr(transcripts, "MOST_A_RUN", most)
    write("one", *(user(f"wish {number}") for number in range(4)))
    first = transcripts.read_history(Home.locate(), {}, typed=True)
    rest = transcripts.read_history(Home.locate(), first.bookmarks, typed=True)
    assert len(first.signals) == most and len(first.signals | rest.signals) == 4
