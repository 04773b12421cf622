"""The verdict that needs no model: the diff's bounds, the checks beside the baseline, and weakened tests."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from surrogate.core.language import goals
from surrogate.core.work import UNSET_OUTPUT, Finding, Verdict
from surrogate.verify import grading
from surrogate.verify.bounds import out_of_bounds
from surrogate.verify.check_definitions import MANIFESTS, CheckDefinitions
from surrogate.verify.check_runner import CheckRunner, Trial
from surrogate.verify.edits import Edit, finding, is_test, listed, shown
from surrogate.verify.grading import Pair
from surrogate.verify.runs import new_failures, recorded
from surrogate.verify.weakened import weakened_tests
from surrogate.verify.work import Work
from surrogate.workspace.services import ServiceNotReady

_HEADLINES_SHOWN = 3
_LINES_SHOWN = 12


@dataclass
class Examination:
    """`verdict` goes through the questions in order, and the first that finds something decides."""

    work: Work
    runner: CheckRunner
    edits: Sequence[Edit]
    baseline: Callable[[], Awaitable[Trial]]
    _pairs: list[Pair] = field(default_factory=list)

    async def verdict(self, protect: Sequence[str]) -> Verdict:
        work, spec = self.work, self.work.spec
        if outside := self._open(out_of_bounds(self.edits, spec, protect)):
            return self._verdict("diff", _headlines(outside), outside)
        if unset := self._open(self._unset_outputs()):
            return self._verdict("repair", _headlines(unset), unset)
        obstacle = await self._run_checks()
        if isinstance(obstacle, Finding):
            if obstacle.key not in work.waived:
                return self._verdict("repair", f"{obstacle.evidence}\n{grading.CLEAN_COPY}", [obstacle])
            obstacle = "`setup` fails on this commit, and you accepted that, so the checks were not run."
        if self.edits or spec.in_place:
            to_repair = [
                (pair, self._open(grading.failures_to_repair(pair, spec.goal))) for pair in self._pairs
            ]
            if failures := [failure for _, found in to_repair for failure in found]:
                request = grading.repair_request(pair for pair, found in to_repair if found)
                return self._verdict("repair", request, failures)
        definitions = await self._definitions()
        if weakened := await self._weakenings(definitions):
            return self._verdict(
                "check", f"The checks check less than before. {_headlines(weakened)}", weakened
            )
        doubts = [*filter(None, (self._doubt_of_claim(), obstacle))]
        doubts += [doubt for pair in self._pairs for doubt in grading.doubts(pair, spec.goal, work.waived)]
        if not doubts and self._only_investigates:
            return self._verdict("done", "It changed no file, and set its outputs.")
        if not doubts and (unproven := await self._unproven_fix(definitions)):
            doubts = [grading.good_news(self._pairs), unproven]
        if doubts:
            return replace(self._verdict("unverified", " ".join(doubts)), unfinished=self._unfinished())
        return self._verdict("done", grading.good_news(self._pairs))

    @property
    def _only_investigates(self) -> bool:
        spec = self.work.spec
        return bool(spec.outputs) and not (self.edits or spec.in_place or spec.bugfix)

    def _unfinished(self) -> str:
        work = self.work
        pairs = [
            pair for pair in self._pairs if grading.still_fails_the_goal(pair, work.spec.goal, work.waived)
        ]
        return grading.unfinished_request(pairs) if pairs and self.edits and work.claim == "done" else ""

    def _unset_outputs(self) -> list[Finding]:
        unset = [name for name in self.work.spec.outputs if name not in self.work.outputs]
        what = f'Outputs are not set: {", ".join(unset)}. Set each with `surrogate output NAME "VALUE"`'
        return [Finding(key=f"{UNSET_OUTPUT}:{unset}", kind=UNSET_OUTPUT, path=None, evidence=what)] * bool(
            unset
        )

    async def _run_checks(self) -> str | Finding | None:
        """Gives what kept them from running, as a finding when the task is to blame."""
        spec = self.work.spec
        if not spec.done_when:
            return (
                None
                if self._only_investigates
                else "The task has no `done_when`, so nothing could confirm the work."
            )
        if spec.on:
            return f"The work is on {spec.on}, where `done_when` cannot be run from here."
        if spec.in_place:
            self._pairs = [Pair(run, None) for run in await self.runner.checks()]
            return None
        base = await self.baseline()
        final = await self.runner.trial(self.work.commit) if self.edits else base
        if final.setup_error and base.setup_error:
            if base.service_failed:
                raise ServiceNotReady(f"in a fresh tree, {base.setup_error}")
            return f"The checks were not run, since `setup` fails, on the base too: {final.setup_error}"
        if final.setup_error:
            what = "A service" if final.service_failed else "`setup`"
            evidence = f"{what} works on the base, but not on this commit: {final.setup_error}"
            return Finding(key="setup", kind="failure", path=None, evidence=evidence)
        self._pairs = [Pair(run, base.runs[at] if base.runs else None) for at, run in enumerate(final.runs)]
        return None

    def _doubt_of_claim(self) -> str | None:
        if self._unset_outputs():
            return "Some of its outputs are not set, and you accepted that."
        if self._only_investigates and self.work.claim in ("done", "nothing to change"):
            return None
        if self.work.claim != "done":
            return f'The worker\'s outcome is "{self.work.claim}", which no check can confirm.'
        if not (self.edits or self.work.spec.in_place):
            return "The worker says done, but the diff is empty: it changed no file, or only ignored ones."
        return None

    async def _definitions(self) -> CheckDefinitions:
        work = self.work
        manifests = await work.project.read_many(work.start, MANIFESTS) if self.edits else {}
        return CheckDefinitions(work.spec.done_when, manifests, work.spec.goal)

    async def _weakenings(self, definitions: CheckDefinitions) -> list[Finding]:
        was_failing = self.work.escalated or any(pair.mended for pair in self._pairs)
        found = await asyncio.to_thread(weakened_tests, self.edits)
        found += await asyncio.to_thread(
            lambda: list(definitions.weakenings(self.edits, was_failing=was_failing))
        )
        found += grading.fewer_tests(self._pairs)
        return self._open(found or await self._tests_edited_to_pass(definitions))

    async def _tests_edited_to_pass(self, definitions: CheckDefinitions) -> list[Finding]:
        """When failing tests pass now and were edited too, see whether they pass as they were."""
        touched = [
            edit for edit in self._test_edits(definitions) if edit.old_path or edit.name == "conftest.py"
        ]
        if not touched or not any(pair.mended for pair in self._pairs):
            return []
        paths = [path for edit in touched for path in edit.paths]
        trial = await self.runner.trial(
            self.work.commit, lambda tree: tree.revert_paths(self.work.start, paths)
        )
        still: list[str] = []
        for pair, run in zip(self._pairs, trial.runs, strict=False):
            if pair.base and pair.mended and not run.passed:
                named = pair.base.failures
                still += (named & run.failures) - pair.now.failures if named else [f"`{run.command}`"]
        what = f"{listed(still)} failed on the base, and passes only because the tests were edited"
        return [
            finding(
                "test-changed",
                edit.path,
                shown(f"{edit.path}: {what}", edit.removed()[:_LINES_SHOWN], edit.added()[:_LINES_SHOWN]),
                edit.version,
            )
            for edit in (touched if still else ())
        ]

    async def _unproven_fix(self, definitions: CheckDefinitions) -> str | None:
        spec = self.work.spec
        is_fix = goals.is_bug_fix(spec.goal) if spec.bugfix is None else spec.bugfix
        if not is_fix or any(pair.mended for pair in self._pairs):
            return None
        if spec.in_place:
            return "This is a bug fix made in place, so no test could be tried without the fix."
        paths = [path for edit in self._test_edits(definitions) for path in edit.paths]
        if not paths:
            return (
                "This is a bug fix, but no test file was added or changed, so nothing shows that it is fixed."
            )
        trial = await self.runner.trial(
            self.work.start, lambda tree: tree.revert_paths(self.work.commit, paths)
        )
        if trial.setup_error:
            return f"This is a bug fix, but its tests could not be tried on the base: {trial.setup_error}"
        if any(new_failures(run, pair.base) for pair, run in zip(self._pairs, trial.runs, strict=True)):
            return None
        return "This is a bug fix, but its tests pass on the base too, so they do not show that it is fixed."

    def _test_edits(self, definitions: CheckDefinitions) -> list[Edit]:
        return [edit for edit in self.edits if is_test(edit.path) or definitions.is_check_script(edit.path)]

    def _open(self, findings: Iterable[Finding]) -> list[Finding]:
        return [found for found in findings if found.key not in self.work.waived]

    def _verdict(
        self,
        result: Literal["done", "unverified", "repair", "diff", "check"],
        reason: str,
        findings: Sequence[Finding] = (),
    ) -> Verdict:
        checks = tuple(recorded(pair.now, pair.base) for pair in self._pairs)
        return Verdict(
            commit=self.work.commit, result=result, reason=reason, checks=checks, findings=tuple(findings)
        )


def _headlines(findings: Sequence[Finding]) -> str:
    lines = [found.evidence.partition("\n")[0] for found in findings]
    more = len(lines) - _HEADLINES_SHOWN
    return "; ".join(lines[:_HEADLINES_SHOWN]) + (f"; and {more} more." if more > 0 else ".")
