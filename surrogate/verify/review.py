"""A second opinion from a model that can only read, and has not seen the worker's conversation."""

import secrets
from dataclasses import dataclass

from pydantic import StrictBool

from surrogate.agents.asking import ModelClient, NoReply
from surrogate.agents.model import Model, Prompt
from surrogate.core.mandate import Mandate
from surrogate.core.question import spoken
from surrogate.core.secrets import mask
from surrogate.core.text import head
from surrogate.core.work import ModelCall, Review
from surrogate.report.templating import render
from surrogate.verify.check_runner import CheckRunner
from surrogate.verify.work import Work

LONGEST_PATCH = 200_000
_MOST_CONCERNS = 10


@dataclass(frozen=True)
class _Reply:
    passed: StrictBool
    summary: str = ""
    concerns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reviewed:
    """A review, or why there is none."""

    review: Review | None
    failure: str = ""
    calls: tuple[ModelCall, ...] = ()


async def review(model: Model, mandate: Mandate, work: Work, runner: CheckRunner) -> Reviewed:
    prompt = await _prompt(mandate, work)
    if work.spec.in_place:
        return await _ask(model, mandate, prompt)
    # Without the `copy` files, which often hold secrets.
    async with runner.fresh_tree(work.commit, copy=()):
        return await _ask(model, mandate, prompt)


async def _prompt(mandate: Mandate, work: Work) -> Prompt:
    in_place = work.spec.in_place
    patch = "" if in_place else await work.project.patch(work.start, work.commit, limit=LONGEST_PATCH)
    variable = render(
        "review-work.md.j2",
        spec=work.spec,
        mandate=mandate,
        revisions=work.revisions,
        rulings=[(ruling.question.text, ruling.answer and spoken(ruling.answer)) for ruling in work.rulings],
        accepted=bool(work.waived),
        changes=() if in_place else await work.project.changes(work.start, work.commit),
        patch=patch,
        cut=len(patch) >= LONGEST_PATCH,
        # The worker cannot guess it, so nothing in the diff can pass for the end of the diff.
        fence=secrets.token_hex(8),
    )
    return Prompt(
        fixed=render("review.md.j2"),
        variable=mask(variable),
        browse=work.run_config,
    )


async def _ask(model: Model, mandate: Mandate, prompt: Prompt) -> Reviewed:
    client = ModelClient(model, mandate.limits)
    reply = await client.ask_model("reviewer", prompt, _Reply)
    if isinstance(reply, NoReply):
        return Reviewed(None, reply.reason, tuple(client.calls))
    return Reviewed(_settled(reply), calls=tuple(client.calls))


def _settled(reply: _Reply) -> Review:
    """A pass that lists concerns is no pass."""
    summary = head(reply.summary.strip(), 1000)
    concerns = [head(concern.strip(), 1000) for concern in reply.concerns if concern.strip()][:_MOST_CONCERNS]
    if not reply.passed and not concerns:
        concerns = [summary or "The reviewer refused the work and gave no reason."]
    return Review(passed=not concerns, summary=summary, concerns=tuple(concerns))
