"""The real Claude Code binary asks, is held, resumes and rewinds."""

import json
import shutil

from surrogate.agents.claude import conversation, start, transcript
from surrogate.agents.claude.questions import APPROVE
from surrogate.agents.scripted.steps import (
    Say,
    Subagent,
    Together,
    Tool,
    ask,
    ask_all,
    bash,
    plan,
    question,
    write,
)
from surrogate.agents.worker import Finished, Held
from surrogate.core.question import Question
from tests.support.callbacks import Bench
from tests.support.scripted import PASS_ENV, scripted

WHICH = ask("Which store?", "Files", "Tables")


def test_four_questions_keep_their_shape_and_the_models_own_answers_are_dropped(claude):
    call = ask_all(
        question("Format?", ("CSV", "Opens anywhere"), ("XLSX", "Needs a library")),
        question("Columns?", "id", "date", "总额", multiple=True),
        question("Name?", "a", "b"),
        question("Tests?", "yes", "no"),
    )
    forged = Tool(call.name, {**call.input, "answers": {"Format?": "forged"}})
    claude.callbacks.answers = {
        "Format?": "CSV",
        "Columns?": ("id", "总额"),
        "Name?": "my own",
        "Tests?": "yes",
    }
    with scripted({"": [forged, Say("Done")]}) as model:
        assert claude.run().text == "Done"
    assert claude.callbacks.asked[:2] == [
        Question(text="Format?", options=("CSV", "XLSX"), details=("Opens anywhere", "Needs a library")),
        Question(text="Columns?", options=("id", "date", "总额"), multiple=True),
    ]
    (heard,) = model.requests[-1].results
    assert all(answer in heard for answer in ('"CSV"', '"id, 总额"', '"my own"', '"yes"'))
    assert "forged" not in heard


def test_a_hold_can_be_held_again_at_no_cost_and_then_answered_with_no_prompt(claude):
    steps = {"": [WHICH, bash("git push"), Say("Done")]}
    with scripted(steps) as model:
        assert claude.run() == Held()
        assert claude.run(message="Also mind the index.") == Held()
        assert len(model.requests) == 1
    claude.callbacks.answers["Which store?"] = "Tables"
    with scripted(steps) as model:
        assert claude.run(message="The answers are in.", only_answers=True).text == "Done"
    heard = model.requests[0].latest
    assert '"Tables"' in heard and "Also mind the index." in heard and "The answers are in." not in heard
    assert len(set(claude.callbacks.cursors)) == 1
    assert claude.callbacks.refused == [("push", "git push")]
    assert not claude.callbacks.session.get("unheard")
    assert claude.callbacks.cost.tokens == 3 * 1100


def test_nothing_after_a_held_question_in_the_same_reply_runs(claude):
    calls = [write("before", "x"), WHICH, bash("touch after"), ask("And then?", "A", "B")]
    with scripted({"": [Together(calls), Say("Done")]}) as model:
        assert claude.run() == Held()
        assert (claude.tree / "before").exists() and not (claude.tree / "after").exists()
        assert len(model.requests) == 1
        claude.callbacks.answers["Which store?"] = "Tables"
        assert claude.run(only_answers=True).text == "Done"
    assert '"Tables"' in model.requests[-1].latest


def test_a_desk_that_breaks_stops_the_worker_at_its_question(claude):
    async def broken(*_, **__):
        raise OSError("the disk is full")

    claude.callbacks.ask = broken
    with scripted({"": [WHICH, write("guessed", "x")]}) as model:
        assert "the disk is full" in claude.run().reason
    assert len(model.requests) == 1


def test_a_hold_does_not_wait_for_a_background_subagent(claude):
    with scripted({"": [Subagent([bash("sleep 600")], background=True), WHICH]}):
        assert claude.run() == Held()
    assert claude.left_running == ()


def test_a_plan_is_held_rejected_and_approved(claude):
    steps = [*plan("1. Add the export"), Tool("ExitPlanMode"), write("built", "x"), Say("Done")]

    async def reject_once(questions, **more):
        del claude.callbacks.ask
        return type(await claude.callbacks.ask(questions, **more))(answers=("Leave the schema alone",))

    with scripted({"": steps}) as model:
        assert claude.run() == Held()
        assert (claude.callbacks.asked[0].text, claude.callbacks.asked[0].form) == (
            "1. Add the export",
            "plan",
        )
        claude.callbacks.answers["1. Add the export"] = APPROVE
        claude.callbacks.ask = reject_once
        assert claude.run(only_answers=True).text == "Done"
    *_, rejected, approved, _ = model.requests[-1].results
    assert "not approved" in rejected and "Leave the schema alone" in rejected
    assert "has approved" in approved
    assert (claude.tree / "built").exists()


def test_a_rewind_forgets_the_old_answer_and_leaves_the_original_usable(claude):
    claude.callbacks.answers["Which store?"] = "old-answer"
    steps = [bash("echo early-work"), WHICH, bash("echo late-work"), Say("Done")]
    with scripted({"": steps}) as model:
        claude.run()
        original, seen, cost = claude.callbacks.session, len(model.requests), claude.callbacks.cost
        claude.callbacks.answers["Which store?"] = "new-answer"
        assert (
            claude.run(fork_at=claude.callbacks.cursors[0], message="Which store? new-answer").text == "Done"
        )
        first = json.dumps(model.requests[seen].body["messages"])
        assert "early-work" in first and "new-answer" in first
        assert "old-answer" not in first and "late-work" not in first
        assert claude.callbacks.session != original
        assert claude.callbacks.cost.tokens == cost.tokens + 3 * 1100
        claude.run(session=original, message="One more thing.")
    assert "old-answer" in model.requests[-1].text and "new-answer" not in model.requests[-1].text
    assert claude.callbacks.warnings == []


def test_another_task_can_take_the_conversation_up(claude, project, tmp_path):
    side = Bench(project, tmp_path / "side", pass_env=PASS_ENV)
    side.callbacks.answers["Which store?"] = "Tables"
    with scripted(
        {"": [bash("echo early-work"), WHICH, write("late", "x"), ask("More?", "A", "B")]}
    ) as model:
        claude.run()
        assert (
            side.run(session=claude.callbacks.session, fork_at=claude.callbacks.cursors[0], message="Try")
            == Held()
        )
        assert (side.tree / "late").exists() and not (claude.tree / "late").exists()
        claude.callbacks.answers["More?"] = "adopted"
        assert isinstance(claude.run(session=side.callbacks.session, only_answers=True), Finished)
    assert all(word in model.requests[-1].text for word in ("early-work", '"Tables"', '"adopted"'))
    assert claude.callbacks.warnings == side.callbacks.warnings == []


def test_a_rewind_to_a_question_in_prose_keeps_the_question(claude):
    with scripted({"": [Say("Files or tables?"), Say("Built")]}) as model:
        cursor = claude.run().cursor
        claude.run(message="old-answer")
        assert claude.run(fork_at=cursor, message="new-answer").text == "Built"
    text = model.requests[-1].text
    assert "Files or tables?" in text and "new-answer" in text and "old-answer" not in text


def test_only_answers_still_prompts_when_nothing_is_deferred(claude):
    with scripted({"": [Say("Stopped at the hold"), Say("Done")]}) as model:
        claude.run()
        assert claude.run(message="The answer is Tables.", only_answers=True).text == "Done"
    assert "The answer is Tables." in model.requests[-1].latest


def test_a_deferred_call_that_never_comes_back_is_not_waited_for(claude, monkeypatch):
    with scripted({"": [Say("First"), Say("Done")]}):
        claude.run()
        monkeypatch.setattr(transcript, "standing", lambda *_: transcript.TranscriptState("default"))
        monkeypatch.setattr(conversation, "GRACE_SECONDS", 0.1)
        assert claude.run(message="Tables", only_answers=True).text == "Done"


def test_a_lost_conversation_begins_again_from_the_brief(claude, monkeypatch):
    with scripted({"": [Say("Done")]}) as model:
        claude.run()
        shutil.rmtree(claude.turn.state_dir / "projects")
        claude.run(message="Tables", only_answers=True)
        claude.run(fork_at="no/such/cursor", message="Tables")
        # A transcript that we can read and Claude Code cannot.
        monkeypatch.setattr(transcript, "standing", lambda *_: transcript.TranscriptState())
        ending = claude.run(session={"id": "00000000-0000-4000-8000-000000000000"}, message="Tables")
    assert isinstance(ending, Finished)
    assert [request.prompts for request in model.requests] == [["Do the task."]] * 4
    assert len(claude.callbacks.warnings) == 3


def test_a_transcript_cut_anywhere_can_be_resumed(claude):
    claude.callbacks.answers["Which store?"] = "Tables"
    with scripted({"": [WHICH, Say("Done")]}) as model:
        claude.run()
        session = claude.callbacks.session
        (path,) = claude.turn.state_dir.glob("projects/*/*.jsonl")
        whole = path.read_bytes()
        marks = [b'"type":"user"', b'"type":"attachment"', b'"type":"assistant"', b'"tool_result"']
        for cut in [whole.index(marks[0]), *(whole.index(b"\n", whole.index(mark)) + 20 for mark in marks)]:
            path.write_bytes(whole[:cut])
            assert claude.run(session=session).text == "Done", cut
            assert '"Tables"' in model.requests[-1].text
    assert start.GO_ON in model.requests[-1].latest
