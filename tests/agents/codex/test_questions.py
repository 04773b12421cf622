"""The real Codex binary asks, is held, resumes and rewinds."""

import asyncio
import shutil
from dataclasses import replace

from surrogate.agents.codex.rpc import AppServerConnection
from surrogate.agents.scripted.steps import Say, Together, Tool, ask, ask_all, bash, question
from surrogate.agents.worker import Held
from surrogate.core.question import Question
from surrogate.core.work import Cost
from tests.agents.codex.support import needs_codex, responses
from tests.support.callbacks import Bench

pytestmark = needs_codex

WHICH = ask("Which store?", "Files", "Tables")


def test_questions_keep_their_shape_and_other_ways_to_ask_point_to_ours(codex):
    steps = [
        Tool("request_user_input_async", {"questions": [{"title": "Which?"}]}),
        Tool("ask", {"questions": [{"question": " "}]}),
        ask_all(
            question("Format?", ("CSV", "Opens anywhere"), ("XLSX", "Needs a library")),
            question("Columns?", "id", "date", "总额", multiple=True),
        ),
        Tool("ask", {"questions": [{"question": "Name?", "options": ["a", "b"], "point": "naming"}]}),
        Say("Done"),
    ]
    codex.callbacks.answers = {"Format?": "CSV", "Columns?": ("id", "总额"), "Name?": "my own"}
    with responses({"": steps}) as model:
        assert codex.run().text == "Done"
    assert codex.callbacks.asked == [
        Question(text="Format?", options=("CSV", "XLSX"), details=("Opens anywhere", "Needs a library")),
        Question(text="Columns?", options=("id", "date", "总额"), multiple=True),
        Question(text="Name?", options=("a", "b"), point="naming"),
    ]
    _, rival, malformed, first, second = (request.latest for request in model.requests)
    assert "Put a question to the `ask` tool" in rival
    assert "Nothing was asked. questions.0.question" in malformed
    assert "Format?\nAnswer: CSV" in first and "Columns?\nAnswer: id\nAnswer: 总额" in first
    assert "Name?\nAnswer: my own" in second


def test_a_hold_is_held_again_at_no_cost_and_every_question_is_answered_in_the_end(codex):
    both = ask_all(question("Format?", "CSV", "XLSX"), question("Which store?", "Files", "Tables"))
    codex.callbacks.answers = {"Format?": "CSV"}
    with responses({"": [both, bash("git push"), Say("Done")]}) as model:
        assert codex.run() == Held()
        assert not codex.left_running
        assert codex.run(message="Also mind the index.") == Held()
        assert len(model.requests) == 1
        codex.callbacks.answers["Which store?"] = "Tables"
        assert codex.run(message="The answers are in.", only_answers=True).text == "Done"
    heard = model.requests[1].latest
    assert all(part in heard for part in ("Answer: CSV", "Answer: Tables", "Also mind the index."))
    assert "The answers are in." not in heard and "unheard" not in codex.callbacks.session
    assert len(set(codex.callbacks.cursors)) == 1
    assert codex.callbacks.refused == [("push", "git push")]
    assert codex.callbacks.cost == Cost(usd=None, tokens=3 * 1100)


def test_nothing_runs_and_the_model_waits_while_a_ruling_is_slow(codex):
    script = (
        '// @exec: {"yield_time_ms": 1500}\n'
        "await tools.ask({questions: [{question: 'Go on?'}]});"
        "await tools.exec_command({cmd: 'touch guessed'})"
    )
    rule = codex.callbacks.ask

    async def slowly(*args, **options):
        await asyncio.sleep(2)
        return await rule(*args, **options)

    codex.callbacks.ask = slowly
    with responses(
        {"": [Together([Tool("exec", {"script": script}), bash("touch beside")]), bash("touch after")]}
    ):
        assert codex.run() == Held()
    assert not {"guessed", "beside", "after"} & {path.name for path in codex.tree.iterdir()}


def test_a_rewind_holds_the_new_answer_and_not_the_old_and_keeps_model_and_rights(codex):
    steps = [bash("echo early-work"), WHICH, bash("echo late-work >> log; cat log"), ask("Name?", "a", "b")]
    codex.callbacks.answers = {"Which store?": "Files", "Name?": "a"}
    codex.turn = replace(codex.turn, spec=replace(codex.turn.spec, model="some-other-model"))
    with responses({"": steps}) as model:
        codex.run()
        original, cursor, before = codex.callbacks.session, codex.callbacks.cursors[0], len(model.requests)
        assert codex.run(fork_at=cursor, message="Which store? Tables").text == "Done."
    rewound = model.requests[before]
    assert "early-work" in rewound.text and rewound.prompts[-1] == "Which store? Tables"
    assert "Answer: Files" not in rewound.text and "late-work" not in rewound.text
    assert {request.model for request in model.requests} == {"some-other-model"}
    assert "exec" not in rewound.tools and "ask" in rewound.tools
    assert (codex.tree / "log").read_text() == "late-work\n" * 2
    assert codex.callbacks.session != original
    assert codex.callbacks.cost.tokens == 1100 * len(model.requests)


def test_a_question_in_prose_can_be_rewound_and_a_lost_thread_starts_from_the_brief(codex):
    with responses({"": [Say("Files or tables?"), Say("Done")]}) as model:
        cursor = codex.run().cursor
        codex.run(message="Use files.")
        codex.run(fork_at=cursor, message="Use tables.")
        assert model.requests[-1].prompts == ["Do the task.", "Use tables."]
        assert not codex.callbacks.warnings
        shutil.rmtree(codex.turn.state_dir / "codex")
        codex.run(message="Go on.", brief="The brief, with the rulings so far.")
    assert model.requests[-1].prompts == ["The brief, with the rulings so far."]
    assert "began again from the brief" in codex.callbacks.warnings[0]


def test_a_side_task_takes_the_conversation_up_and_hands_it_back(codex, project, tmp_path):
    side = Bench(project, tmp_path / "side", agent="codex")
    with responses({"": [WHICH, bash("touch explored"), Say("Explored"), Say("Done")]}) as model:
        assert codex.run() == Held()
        held = {"session": codex.callbacks.session, "fork_at": codex.callbacks.cursors[0]}
        assert side.run(**held, message="Suppose tables.").text == "Explored"
        assert codex.run(session=side.callbacks.session, message="Tables it is.").text == "Done"
    assert model.requests[-1].prompts == ["Do the task.", "Suppose tables.", "Tables it is."]
    assert (side.tree / "explored").exists() and not (codex.tree / "explored").exists()
    assert not side.callbacks.asked + side.callbacks.warnings + codex.callbacks.warnings


def test_tokens_are_counted_when_the_interrupt_swallows_their_notice(codex, monkeypatch):
    route, turn_ended = AppServerConnection._route, asyncio.Event()

    async def lossy(connection, message):
        if message.get("method") == "turn/completed":
            turn_ended.set()
        if message.get("method") != "thread/tokenUsage/updated" or turn_ended.is_set():
            await route(connection, message)

    monkeypatch.setattr(AppServerConnection, "_route", lossy)
    with responses({"": [WHICH]}):
        assert codex.run() == Held()
    assert codex.callbacks.cost == Cost(tokens=1100)
