"""One review: a model's reading of finished work, with everything that it cites checked by code."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from pydantic import TypeAdapter

from surrogate.agents.asking import ModelClient, NoReply
from surrogate.agents.model import Completion, Model
from surrogate.core.diff import LONGEST_PART, Part, Quoted, find_in_text
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Library
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.catalog import GENERAL
from surrogate.core.rules.intent import intent_for
from surrogate.core.secrets import mask
from surrogate.core.text import folded, head, one_line, printable
from surrogate.core.work import Criterion, ModelCall, Review, UnaskedDecision
from surrogate.review.criteria import LONGEST_CRITERION, MOST_DRAWN
from surrogate.review.prompt import MOST_DECISIONS, checks_shown, files_shown, review_prompt
from surrogate.review.reply import JudgedCriterion, ListedDecision, ReviewReply, reply_shape
from surrogate.review.standing import Standings
from surrogate.review.submission import Submission
from surrogate.ruling.reply import JudgeReply
from surrogate.ruling.ruler import Ruler

MOST_PARTS, PARTS_AT_ONCE = 40, 4
LONGEST_PATCH = MOST_PARTS * LONGEST_PART
MOST_CONCERNS, MOST_LISTED, MOST_OPTIONS = 10, 20, 5
LARGEST_FILE = 2_000_000
TOO_LARGE = NoReply(
    cause="error", reason=f"the change is over {LONGEST_PATCH:,} characters, too large to review"
)


@dataclass(frozen=True)
class Reviewer:
    mandate: Mandate
    library: Library
    model: Model
    # Whether a bare pass or fail will do, with no evidence and no decisions.
    takes_bare_verdict: bool = False

    async def review(self, work: Submission) -> tuple[Review | NoReply, tuple[ModelCall, ...]]:
        """The review, or why there is none, and the calls for the log."""
        authority = Authority(self.mandate, self.library.for_project(work.spec.project))
        intent, client = intent_for(authority, work.spec), ModelClient(self.model, self.mandate.limits)
        parts = work.diff.parts() if work.diff else [Part(1, 1, "")]
        slots, shape = (
            asyncio.Semaphore(PARTS_AT_ONCE),
            reply_shape(must_be_whole=not self.takes_bare_verdict),
        )

        async def read(part: Part) -> ReviewReply | NoReply:
            async with slots:
                return await client.ask_model("reviewer", review_prompt(work, authority, intent, part), shape)

        # The first part goes alone. If it fails the rest are spared, and it may draw the criteria for them.
        first = await read(parts[0])
        if isinstance(first, NoReply):
            if self.takes_bare_verdict and _is_a_ruling(client.calls[-1].reply):
                first = NoReply(cause="no model", reason="the judge only rules on questions")
            return first, tuple(client.calls)
        if not work.criteria and work.spec.goal:
            drawn = (head(one_line(each.text), LONGEST_CRITERION) for each in first.criteria[:MOST_DRAWN])
            work = replace(
                work, criteria=tuple(text or work.spec.goal for text in drawn) or (work.spec.goal,)
            )
        replies = [first]
        for reply in await asyncio.gather(*map(read, parts[1:])):
            if isinstance(reply, NoReply):
                return reply, tuple(client.calls)
            replies.append(reply)
        ruler = Ruler(self.mandate, self.library, self.model)
        review = await _checked(work, replies, Standings(work, authority, intent, ruler, client.calls))
        return review, tuple(client.calls)


def _is_a_ruling(reply: str) -> bool:
    """A command judge may have been written for questions alone, before every task was reviewed."""
    adapter = TypeAdapter(JudgeReply)
    return Completion(text=reply).parsed(adapter) is not None


async def _checked(work: Submission, replies: Sequence[ReviewReply], standings: Standings) -> Review:
    is_bare = not any(reply.criteria or reply.is_whole for reply in replies)
    criteria = tuple(
        Criterion(text) if is_bare else _criterion(work, number, text, replies)
        for number, text in enumerate(work.criteria, 1)
    )
    # Each part's most important decision comes before any part's second.
    by_rank = zip_longest(*(reply.decisions[:MOST_LISTED] for reply in replies))
    listed = {folded(each.question): each for rank in by_rank for each in rank if each}
    found = [(decision, each) for each in listed.values() if (decision := _found(work, each))]
    ruled = await asyncio.gather(*(standings.of(*pair) for pair in found))
    decisions = _most_important(
        [decision for decision in ruled if decision], max(MOST_DECISIONS, len(replies))
    )

    summary = head(" ".join(dict.fromkeys(reply.summary.strip() for reply in replies)), 1000)
    raised = (head(concern.strip(), 1000) for reply in replies for concern in reply.concerns)
    concerns = list(dict.fromkeys(filter(None, raised)))[:MOST_CONCERNS]
    explained = (
        concerns
        or any(not c.met for c in criteria if not is_bare)
        or any(each.agrees is False for each in listed.values())
    )
    if not explained and not all(reply.passed for reply in replies):
        concerns = [summary or "The reviewer refused the work and gave no reason."]

    unread = [file.path for file in (work.diff.files if work.diff else ()) if file.is_unread]
    remarks = {
        "The review lacks evidence: the judge gave only a pass or a fail.": is_bare,
        f"The change was read in {len(replies)} parts.": len(replies) > 1,
        f"Not read, since they are generated: {head(', '.join(unread), 300)}.": unread,
        f"Decisions dropped, as their quotes are not in the change: {len(listed) - len(found)}.": len(listed)
        > len(found),
    }
    return Review(
        passed=not concerns
        and all(c.met is not False for c in criteria)
        and all(d.standing != "against" for d in decisions),
        summary=summary,
        concerns=tuple(concerns),
        criteria=criteria,
        decisions=decisions,
        lacks_evidence=is_bare,
        doubts=tuple(standings.doubts),
        remarks=tuple(remark for remark, applies in remarks.items() if applies),
    )


def _criterion(work: Submission, number: int, text: str, replies: Sequence[ReviewReply]) -> Criterion:
    """Unmet if any reader says so, and met only on a quote that is really there."""
    judged: list[JudgedCriterion] = [
        each
        for reply in replies
        for at, each in enumerate(reply.criteria, 1)
        if (each.number or at) == number
    ]
    for each in sorted((each for each in judged if each.met is not None), key=lambda each: bool(each.met)):
        quoted = _in_change(work, each.quote, each.file) or _in_other_material(work, each)
        if quoted:
            return Criterion(text, each.met, _short(each.evidence), quoted.file, quoted.text)
        if not each.met:
            return Criterion(text, False, _short(each.evidence))
    if any(each.met for each in judged):
        return Criterion(
            text, None, "The reviewer says that it is met, but the words that it quoted are not there."
        )
    if len(replies) > 1 and len(judged) == len(replies):
        return Criterion(text, False, "No part of the change shows it.")
    return Criterion(text, None, _short(judged[0].evidence) if judged else "The reviewer did not judge it.")


def _in_change(work: Submission, quote: str, path: str | None) -> Quoted | None:
    return work.diff.find(quote, path) if work.diff else _in_project(work, quote, path)


def _in_other_material(work: Submission, judged: JudgedCriterion) -> Quoted | None:
    found_out = (
        json.dumps(dict(work.outputs), ensure_ascii=False),
        *work.outputs.values(),
        *(work.said if work.only_investigates else ()),
    )
    shown = printable(mask("\n".join((checks_shown(work), files_shown(work), *found_out)), work.secrets))
    if found := find_in_text(judged.quote, shown, None):
        return replace(found, text=found.text.removeprefix("- ").removeprefix("| "))
    return _in_project(work, judged.quote, judged.file)


def _in_project(work: Submission, quote: str, path: str | None) -> Quoted | None:
    if work.browse is None or not path:
        return None
    root = work.browse.cwd.resolve()
    try:
        file = (root / path).resolve()
        name = file.relative_to(root).as_posix()
        if not file.is_file() or file.stat().st_size > LARGEST_FILE:
            return None
        text = file.read_text(encoding="utf-8", errors="replace")
    except (OSError, ValueError, RuntimeError):
        return None
    return find_in_text(quote, printable(mask(text, work.secrets)), name)


def _found(work: Submission, listed: ListedDecision) -> UnaskedDecision | None:
    question, chosen = _short(listed.question), _short(listed.chosen)
    quoted = _in_change(work, listed.quote, listed.file)
    if not (quoted and quoted.file and question and chosen):
        return None
    others = {
        folded(option): option
        for option in map(_short, listed.options)
        if folded(option) not in ("", folded(chosen))
    }
    point = GENERAL.find(listed.point)
    return UnaskedDecision(
        question=question,
        chosen=chosen,
        options=(chosen, *others.values())[:MOST_OPTIONS],
        point=point.name if point else None,
        file=quoted.file,
        line=quoted.line,
        quote=quoted.text,
        why=_short(listed.why),
        stakes=listed.stakes,
    )


def _most_important(decisions: list[UnaskedDecision], most: int) -> tuple[UnaskedDecision, ...]:
    """All that need acting on, then as many open ones as there is room for, then those that follow."""
    urgent = [d for d in decisions if d.standing == "against"]
    urgent += [d for d in decisions if d.standing == "open" and d.stakes]
    flagged = [d for d in decisions if d.standing == "open" and not d.stakes][: max(0, most - len(urgent))]
    following = [d for d in decisions if d.standing == "follows"]
    return tuple(replace(d, rank=rank) for rank, d in enumerate([*urgent, *flagged, *following], 1))


def _short(text: str) -> str:
    return head(one_line(text), 500)
