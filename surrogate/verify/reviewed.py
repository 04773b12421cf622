"""What a review makes of a verdict that the checks left at `done` or `unverified`."""

from collections.abc import Sequence
from dataclasses import replace

from surrogate.agents.asking import NoReply
from surrogate.core.text import folded, head, one_line
from surrogate.core.work import Review, UnaskedDecision, Verdict
from surrogate.verify.edits import Edit, digest, finding
from surrogate.verify.work import Work

AGAINST = "against"


def with_review(verdict: Verdict, review: Review | NoReply, work: Work, edits: Sequence[Edit]) -> Verdict:
    if isinstance(review, NoReply):
        verdict = verdict.adding(f"A review is due, but {review.reason.removesuffix('.')}.")
        after = review.resets_at if review.cause == "limit" else None
        return replace(verdict, result="unverified", level="full", review_after=after)
    verdict = replace(verdict, level="full", review=review)
    unmet = [criterion for criterion in review.criteria if criterion.met is False]
    faults = [
        *(("criterion", f"Not met: {head(one_line(each.text), 300)} {each.evidence}") for each in unmet),
        *(("review", concern) for concern in review.concerns),
    ]
    # A reviewer words its concerns anew each time, so what the user accepts is the change as it stands.
    key = f"review:{digest(*(f'{edit.path} {edit.version}' for edit in edits))}:"
    if accepted := faults and any(waived.startswith(key) for waived in work.waived):
        verdict, faults = verdict.adding("You accepted the reviewer's concerns."), []
    settled = {folded(ruling.question.text) for ruling in work.rulings if ruling.by_user and work.review}
    faults += [
        (AGAINST, _against(each))
        for each in review.decisions
        if each.standing == "against" and folded(each.question) not in settled
    ]
    if faults:
        findings = [
            replace(finding(kind, None, text), key=f"{key}{n}") for n, (kind, text) in enumerate(faults, 1)
        ]
        reason = "\n- ".join(["A review of the change raised concerns:", *(text for _, text in faults)])
        return replace(verdict, result="repair", reason=reason, findings=tuple(findings))
    # What went against the user, they have since chosen to keep.
    verdict = replace(verdict, review=replace(review, passed=not accepted))
    doubts = [
        *(f"Not met: {head(one_line(each.text), 200)}" for each in unmet),
        *(
            f"Nothing shows that this is met: {head(one_line(each.text), 200)}"
            for each in review.criteria
            if each.met is None and not review.lacks_evidence
        ),
        *review.doubts,
    ]
    if doubts:
        return replace(verdict.adding(*doubts, *review.remarks), result="unverified")
    return verdict.adding(*([] if accepted else ["The review raised no concern."]), *review.remarks)


def _against(decision: UnaskedDecision) -> str:
    return (
        f'{decision.where}: on "{decision.question}" the work has "{decision.chosen}", '
        f'but the developer wants "{decision.wanted}" ({decision.basis}).'
    )
