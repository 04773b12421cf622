"""Deciding whether finished work is done."""

import asyncio
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from surrogate.agents.asking import NoReply
from surrogate.core.diff import Diff
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.secrets import mask
from surrogate.core.text import printable
from surrogate.core.work import ModelCall, Review, Verdict
from surrogate.review.reviewer import LONGEST_PATCH, TOO_LARGE, Reviewer
from surrogate.review.submission import Submission
from surrogate.verify import risk
from surrogate.verify.changes import read_edits
from surrogate.verify.check_runner import CheckRunner, Trial
from surrogate.verify.edits import Edit, digest, listed
from surrogate.verify.examination import Examination
from surrogate.verify.reviewed import with_review
from surrogate.verify.weakened import changed_expectations
from surrogate.verify.work import Work
from surrogate.workspace.launcher import Launcher

__all__ = ["Verifier", "Work"]

# Called when a task's review is about to begin. Gives None on a night that has no judge.
FindReviewer = Callable[[TaskSpec], Awaitable[Reviewer | None]]


class Verifier:
    """One serves a whole night, so that tasks with the same base and checks share a baseline."""

    def __init__(self, launcher: Launcher, mandate: Mandate, find_reviewer: FindReviewer | None) -> None:
        self._launcher, self._mandate, self._find_reviewer = launcher, mandate, find_reviewer
        self._baselines: dict[str, Trial] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def verify(self, work: Work) -> tuple[Verdict, tuple[ModelCall, ...]]:
        """Raises `GitError` when git itself fails, which says nothing about the work."""
        with tempfile.TemporaryFile() as spool:
            in_place = work.spec.in_place
            edits = [] if in_place else await read_edits(work.project, work.start, work.commit, spool)
            return await self._verify(work, edits)

    async def _verify(self, work: Work, edits: list[Edit]) -> tuple[Verdict, tuple[ModelCall, ...]]:
        runner = CheckRunner(
            self._launcher, work.spec, work.project, work.run_config, self._mandate.limits.command
        )
        examination = Examination(work, runner, edits, lambda: self._baseline(work, runner))
        verdict = await examination.verdict(self._mandate.protect)
        nothing_to_read = work.spec.on or not (edits or work.spec.in_place or work.outputs)
        if verdict.result not in ("done", "unverified") or nothing_to_read:
            return verdict, ()
        if rewritten := await asyncio.to_thread(changed_expectations, edits):
            verdict = verdict.adding(f"Assertions were changed in {listed(rewritten, 3)}.")
        if work.spec.verify == "quick":
            return verdict, ()
        reviewer = await self._find_reviewer(work.spec) if self._find_reviewer else None
        if reviewer is None:
            return _without_a_reviewer(verdict, work, edits), ()
        review, calls = (work.review, ()) if work.review else await _review(reviewer, work, verdict, runner)
        if isinstance(review, NoReply) and review.cause == "no model":
            return _without_a_reviewer(
                verdict.adding(f"It was not reviewed: {review.reason}."), work, edits
            ), calls
        return with_review(verdict, review, work, edits), calls

    async def _baseline(self, work: Work, runner: CheckRunner) -> Trial:
        spec = work.spec
        recipe = repr(
            (spec.done_when, spec.setup, spec.services, spec.copy, spec.read, sorted(spec.env.items()))
        )
        # Outputs in `env` may have changed since an earlier baseline.
        recipe += repr([work.run_config.env[name] for name, value in spec.env.items() if "${{" in value])
        key = digest(
            str(work.project.path), work.start, recipe, spec.id if "SURROGATE_TASK" in recipe else ""
        )
        async with self._turns[key]:
            trial = self._baselines.get(key) or await runner.trial(work.start)
            # A failed `setup` is often the network, and worth another try.
            if not trial.setup_error:
                self._baselines[key] = trial
            return trial


async def _review(
    reviewer: Reviewer, work: Work, verdict: Verdict, runner: CheckRunner
) -> tuple[Review | NoReply, tuple[ModelCall, ...]]:
    submission = Submission(
        spec=work.spec,
        goal=work.goal or work.spec.goal,
        diff=None,
        outputs=work.outputs,
        criteria=work.criteria or (work.spec.goal,),
        checks=verdict.checks,
        said=work.said,
        revisions=work.revisions,
        rulings=work.rulings,
        precedents=work.precedents,
        earlier=work.earlier,
        accepted=bool(work.waived),
        browse=work.run_config,
        secrets=work.secrets,
    )
    if work.spec.in_place:
        return await reviewer.review(submission)
    patch = await work.project.patch(work.start, work.commit, limit=LONGEST_PATCH)
    if len(patch) >= LONGEST_PATCH:
        return TOO_LARGE, ()
    diff = await asyncio.to_thread(lambda: Diff(printable(mask(patch, work.secrets))))
    # Without the `copy` files, which often hold secrets.
    async with runner.fresh_tree(work.commit, copy=()):
        return await reviewer.review(replace(submission, diff=diff))


def _without_a_reviewer(verdict: Verdict, work: Work, edits: list[Edit]) -> Verdict:
    if work.spec.verify == "full":
        due: str | None = "the task says `verify: full`"
    else:
        due = (
            "an earlier check of this task failed or called for one"
            if work.escalated
            else risk.why_review_is_due(edits)
        )
    if due is None:
        return verdict
    verdict = verdict.adding(f"A review is due, since {due}, but there is no model to do it.")
    return replace(verdict, result="unverified", level="full")
