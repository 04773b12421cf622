"""Deciding whether finished work is done."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from surrogate.agents.model import Model
from surrogate.core.mandate import Mandate
from surrogate.core.work import ModelCall, Verdict
from surrogate.verify import risk
from surrogate.verify.changes import read_edits
from surrogate.verify.check_runner import CheckRunner, Trial
from surrogate.verify.edits import Edit, digest, finding, listed
from surrogate.verify.examination import Examination
from surrogate.verify.review import Reviewed, review
from surrogate.verify.weakened import changed_expectations
from surrogate.verify.work import Work
from surrogate.workspace.launcher import Launcher

__all__ = ["Verifier", "Work"]


class Verifier:
    """One serves a whole night, so that tasks with the same base and checks share a baseline."""

    def __init__(self, launcher: Launcher, mandate: Mandate, model: Model | None) -> None:
        self._launcher, self._mandate, self._model = launcher, mandate, model
        self._baselines: dict[str, Trial] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def verify(self, work: Work) -> tuple[Verdict, tuple[ModelCall, ...]]:
        """Raises `GitError` when git itself fails, which says nothing about the work."""
        runner = CheckRunner(
            self._launcher, work.spec, work.project, work.run_config, self._mandate.limits.command
        )
        edits = [] if work.spec.in_place else await read_edits(work.project, work.start, work.commit)
        examination = Examination(work, runner, edits, lambda: self._baseline(work, runner))
        verdict = await examination.verdict(self._mandate.protect)
        nothing_to_read = work.spec.on or not (edits or work.spec.in_place)
        if verdict.result not in ("done", "unverified") or nothing_to_read:
            return verdict, ()
        return await self._with_review(verdict, work, runner, edits)

    async def _baseline(self, work: Work, runner: CheckRunner) -> Trial:
        spec = work.spec
        recipe = repr((spec.done_when, spec.setup, spec.copy, sorted(spec.env.items())))
        key = digest(
            str(work.project.path), work.start, recipe, spec.id if "SURROGATE_TASK" in recipe else ""
        )
        async with self._turns[key]:
            trial = self._baselines.get(key) or await runner.trial(work.start)
            # A failed `setup` is often the network, and worth another try.
            if not trial.setup_error:
                self._baselines[key] = trial
            return trial

    async def _with_review(
        self, verdict: Verdict, work: Work, runner: CheckRunner, edits: list[Edit]
    ) -> tuple[Verdict, tuple[ModelCall, ...]]:
        due = _why_due(work, edits)
        rewritten = await asyncio.to_thread(changed_expectations, edits)
        if rewritten:
            verdict = _adding(verdict, f"Assertions were changed in {listed(rewritten, 3)}.")
        worthwhile = work.spec.verify == "auto" and (rewritten or risk.changes_public_names(edits))
        if not (due or worthwhile):
            return verdict, ()
        # A reviewer words its concerns anew each time, so what the user accepts is the change as it stands.
        change = digest(*(f"{edit.path} {edit.version}" for edit in edits))
        if any(key.startswith(f"review:{change}:") for key in work.waived):
            return replace(_adding(verdict, "You accepted the reviewer's concerns."), level="full"), ()
        reviewed = Reviewed(None, "there is no model to do it")
        if self._model:
            reviewed = await review(self._model, self._mandate, work, runner)
        if reviewed.review is None:
            if due:
                verdict = _adding(verdict, f"A review is due, since {due}, but {reviewed.failure}.")
                verdict = replace(verdict, result="unverified", level="full")
            return verdict, reviewed.calls
        verdict = replace(verdict, level="full", review=reviewed.review)
        if reviewed.review.passed:
            return _adding(verdict, "The review raised no concern."), reviewed.calls
        concerns = reviewed.review.concerns
        findings = tuple(
            replace(finding("review", None, concern), key=f"review:{change}:{number}")
            for number, concern in enumerate(concerns, 1)
        )
        reason = "\n- ".join(["A review of the change raised concerns:", *concerns])
        return replace(verdict, result="repair", reason=reason, findings=findings), reviewed.calls


def _why_due(work: Work, edits: list[Edit]) -> str | None:
    if work.spec.verify != "auto":
        return "the task says `verify: full`" if work.spec.verify == "full" else None
    return (
        "an earlier check of this task failed or called for one"
        if work.escalated
        else risk.why_review_is_due(edits)
    )


def _adding(verdict: Verdict, sentence: str) -> Verdict:
    return replace(verdict, reason=f"{verdict.reason} {sentence}")
