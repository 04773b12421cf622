"""Drawing from a goal what must be true of the finished work."""

import json
from collections.abc import Collection

from pydantic import BaseModel

from surrogate.agents.asking import ModelClient, NoReply
from surrogate.agents.model import Prompt
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.workflow import with_quoted
from surrogate.core.secrets import mask
from surrogate.core.text import folded, head, one_line, printable
from surrogate.report.templating import render

MOST_DRAWN = 8
LONGEST_CRITERION = 500


class DrawnCriterion(BaseModel):
    text: str
    quote: str


class CriteriaReply(BaseModel):
    criteria: list[DrawnCriterion]


def needs_drawn_criteria(spec: TaskSpec) -> bool:
    """Only where the user gave none, and a review of the diff will use them."""
    return not (spec.criteria or spec.verify == "quick" or spec.in_place)


async def draw_criteria(
    client: ModelClient, goal: str, secrets: Collection[str] = (), *, quoted: str = ""
) -> tuple[str, ...]:
    """Each must quote the words of the goal that ask for it. With none, the goal is the criterion."""
    shown = printable(mask(with_quoted(goal, quoted), secrets))
    prompt = Prompt(
        fixed=render("criteria.md.j2", most=MOST_DRAWN),
        variable=f"# The goal to draw criteria from\n\n{json.dumps(shown, ensure_ascii=False)}",
    )
    reply = await client.ask_model("criteria", prompt, CriteriaReply)
    offered = [] if isinstance(reply, NoReply) else reply.criteria
    founded = [
        head(one_line(each.text), LONGEST_CRITERION)
        for each in offered
        if each.text.strip() and _letters(each.quote) and _letters(each.quote) in _letters(shown)
    ][:MOST_DRAWN]
    # What was dropped may have been a real part of the goal, which must not go unchecked.
    whole = [goal] if len(founded) < len(offered) or not founded else []
    return tuple(dict.fromkeys([*founded, *whole]))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))
