"""A library, a task and a judge in memory, for ruling without a night."""

import asyncio

from surrogate.agents.model import Completion
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.preferences import Library, Preference
from surrogate.core.question import Question
from surrogate.ruling.ruler import Ruler
from tests.ruling.judges import reply_to

TASK = TaskSpec(id="report", project="/shop", goal="Add the sales report")
SQL = Preference(
    id="plain-sql",
    situation="Querying the database",
    prefer="Write the SQL by hand.",
    over=("ORM",),
    unless="It is an admin page. Use the ORM there.",
    confidence="high",
)
HOW = Question(text="How should I query the sales?", options=("ORM", "Raw SQL", "A view"))


class Judge:
    """Gives its replies in turn, and the last one ever after."""

    name = "scripted"

    def __init__(self, *replies, **reply):
        self.replies, self.prompts = replies or [reply], []

    async def complete(self, prompt, *, timeout):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(prompt)
        if isinstance(reply, dict):
            reply = reply_to(prompt.variable, **reply)
        reply = reply(prompt) if callable(reply) else reply
        return reply if isinstance(reply, Completion) else Completion(text=reply)


def ruled(question=HOW, judge=None, entries=(SQL,), task=TASK, earlier=(), library_lines=(), **mandate):
    library = Library(entries=tuple(entries), red_lines=library_lines)
    ruler = Ruler(Mandate(**{"tasks": (TASK,)} | mandate), library, judge)
    ruling, calls = asyncio.run(ruler.rule(question, task, lambda: earlier))
    assert not ruling.reason.startswith("Ruling on it failed"), ruling.reason
    assert len(calls) == len(judge.prompts if judge else ())
    assert (ruling.answer is None) == (ruling.tier == "hold")
    return ruling
