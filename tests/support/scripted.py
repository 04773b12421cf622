"""The scripted model, for tests that run the real Claude Code binary.

    with scripted({"csv": [write("a.py", "..."), ask("Which?", "A", "B"), Say("Done")]}) as model:
        surrogate("run", mandate)  # a task's goal holds "csv", and `pass_env` is PASS_ENV
    assert "A" in model.requests_of("csv")[-1].latest

The steps are in `surrogate.agents.scripted.steps`.
"""

from contextlib import contextmanager

import pytest

from surrogate.agents.scripted.server import ScriptedModel
from surrogate.ruling.reply import JudgeReply

PASS_ENV = ("ANTHROPIC_API_KEY",)


@contextmanager
def scripted(conversations=None, *, judge=None):
    """Serve the script, and put `model.env` in the environment of this test and its subprocesses."""
    with ScriptedModel(conversations, judge=judge) as model, pytest.MonkeyPatch.context() as patch:
        # With no retries inside Claude Code, a fault reaches us at once.
        for name, value in {**model.env, "CLAUDE_CODE_MAX_RETRIES": "0"}.items():
            patch.setenv(name, value)
        yield model


def reviewing(prompt):
    """For a prompt that is no ruling: draws no criteria, and finds the goal met in the first changed file."""
    if "# The goal to draw criteria from" in prompt:
        return {"criteria": []}
    if "\n# The change\n\n" not in prompt:
        return None
    first_file = prompt.partition("\n# The change\n\n")[2].partition("\n")[0]
    met = [{"number": 1, "met": True, "evidence": "It is there.", "quote": first_file}]
    return {"criteria": met, "decisions": [], "concerns": [], "summary": "Fine.", "passed": True}


def cautious_judge(request):
    """Finds that nothing of the user's settles a question, and passes finished work."""
    if reply := reviewing(request.text):
        return reply
    reason = "Nothing that you wrote settles it."
    return JudgeReply(point="direction", verdict="hold", reason=reason).model_dump()
