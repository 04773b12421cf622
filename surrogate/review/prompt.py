"""What the reviewer is shown. The same work gives the same prompt."""

import json
from hashlib import sha256

from surrogate.agents.model import Prompt
from surrogate.core.diff import Part
from surrogate.core.question import spoken
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.catalog import GENERAL
from surrogate.core.rules.intent import Intent
from surrogate.core.secrets import mask
from surrogate.core.text import ends, head, one_line, printable, tail
from surrogate.report.templating import render
from surrogate.review.criteria import MOST_DRAWN
from surrogate.review.submission import Submission

MOST_DECISIONS = 6
MOST_FILES_LISTED, MOST_NOTES = 300, 50


def review_prompt(work: Submission, authority: Authority, intent: Intent, part: Part) -> Prompt:
    fields = ("situation", "prefer", "over", "unless", "apply")
    fixed = render(
        "review.md.j2",
        browses=work.browse is not None,
        most=MOST_DECISIONS,
        points=GENERAL.points.values(),
        entries=[
            _line(source=f"preference:{entry.id}", **{name: getattr(entry, name) for name in fields})
            for entry in intent.entries
            if entry.is_rule
        ],
    )
    grants = [
        _line(source=basis, point=g.point, about=g.about, answer=g.answer)
        for basis, g in intent.grants.items()
    ]
    rulings = [
        _line(source=f"ruling:{r.id}", question=tail(r.question.text, 1000), answer=spoken(r.answer))
        for r in work.rulings
        if r.answer is not None
    ]
    said = [ends(words, 4000) for words in work.said if words.strip()][:MOST_NOTES]
    variable = render(
        "review-work.md.j2",
        work=work,
        mandate=authority.mandate,
        red_lines=authority.prose_red_lines,
        sources=[*grants, *rulings],
        said=json.dumps(said, ensure_ascii=False) if said else "",
        outputs=_line(**work.outputs) if work.outputs else "",
        checks=checks_shown(work),
        files=files_shown(work),
        most_criteria=MOST_DRAWN,
        part=part,
        # A text cannot hold its own hash, so nothing in the diff can pass for the end of the diff.
        fence=sha256(part.text.encode(errors="replace")).hexdigest()[:24],
    )
    fixed, variable = (printable(mask(text, work.secrets)) for text in (fixed, variable))
    return Prompt(fixed=fixed, variable=variable, browse=work.browse)


def checks_shown(work: Submission) -> str:
    """A check's output is indented, so that none of it can pass for a heading of the prompt."""
    lines = []
    for check in work.checks:
        base = {True: "passed", False: "failed", None: "was not run"}[check.passed_on_base]
        lines.append(
            f"- `{one_line(check.command)}` {'passed' if check.passed else 'failed'} {check.counts}".rstrip()
            + f". Before the work it {base} {check.counts_on_base}".rstrip()
        )
        lines += [f"  {one_line(remark)}" for remark in (check.skips, check.environment) if remark]
        output = printable(tail(check.output.strip(), 2000))
        lines += [f"    | {line}" for line in output.split("\n") if line.strip()]
    return "\n".join(lines)


def files_shown(work: Submission) -> str:
    files = work.diff.files if work.diff else []
    lines = [f"- {head(one_line(file.headline), 400)}" for file in files[:MOST_FILES_LISTED]]
    more = len(files) - MOST_FILES_LISTED
    return "\n".join([*lines, *([f"- and {more} more files"] if more > 0 else [])])


def _line(**fields: object) -> str:
    """One line, so that nobody's words can pass for a heading of the prompt."""
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)
