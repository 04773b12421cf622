"""A model turns written instructions into entries. It only proposes: each must quote the line it rests on."""

from collections.abc import Iterator

from pydantic import BaseModel

from surrogate.agents.asking import ModelClient, NoReply
from surrogate.agents.model import Model, Prompt
from surrogate.bedtime.init.instructions import LONGEST_RULE, Instructions, worded_rules
from surrogate.core.errors import SurrogateError
from surrogate.core.naming import made_id
from surrogate.core.preferences import Preference
from surrogate.core.text import folded, head, one_line
from surrogate.report.templating import render

MOST_ENTRIES = 30
LONGEST_FILE = 60_000
SHORTEST_QUOTE = 4


class _DistilledEntry(BaseModel):
    quote: str
    situation: str
    prefer: str
    unless: str = ""
    stated: bool = False


class _DistilledReply(BaseModel):
    entries: list[_DistilledEntry]


async def distil(file: Instructions, model: Model) -> list[Preference]:
    """The model's entries, and the rules worded as such that it passed over."""
    prompt = Prompt(
        fixed=render("distil.md.j2", most=MOST_ENTRIES),
        variable=f"# The file to distil\n\n{head(file.text, LONGEST_FILE)}",
    )
    reply = await ModelClient(model).ask_model("distil", prompt, _DistilledReply)
    if isinstance(reply, NoReply):
        raise SurrogateError(reply.reason)
    entries = list(_founded(file, reply.entries[:MOST_ENTRIES]))
    covered = {entry.source for entry in entries}
    return entries + [rule for rule in worded_rules(file) if rule.source not in covered and not rule.guess]


def _founded(file: Instructions, proposed: list[_DistilledEntry]) -> Iterator[Preference]:
    lines = [folded(line) for line in file.text.split("\n")]
    for entry in proposed:
        quote = folded(entry.quote.strip().partition("\n")[0])
        line = next((number for number, text in enumerate(lines, 1) if quote in text), None)
        situation, prefer, unless = (
            head(one_line(text), LONGEST_RULE) for text in (entry.situation, entry.prefer, entry.unless)
        )
        if line and len(quote) >= SHORTEST_QUOTE and situation and prefer:
            yield Preference(
                id=made_id(situation, kind="rule"),
                situation=situation,
                prefer=prefer,
                unless=unless or None,
                why=f"I wrote: {head(one_line(entry.quote), LONGEST_RULE)}",
                confidence="high" if entry.stated else "low",
                source=file.source(line),
                guess=not entry.stated,
                project=file.project,
            )
