"""What the judge is shown. The same inputs give the same prompt, and its fixed part comes first."""

import json
from collections.abc import Mapping, Sequence

from surrogate.core.language.acts import ACTS
from surrogate.core.language.options import unmarked
from surrogate.core.language.screen import OPEN
from surrogate.core.mandate import TaskSpec
from surrogate.core.preferences import Preference
from surrogate.core.question import Precedent, Question, spoken
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.reading import Case
from surrogate.core.text import head, printable, tail
from surrogate.report.templating import render

# Shown beside a lone option, so that there is still an order to change.
NONE_OF_THESE = "(none of these)"
LONGEST_PRECEDENT = 400


def red_lines(authority: Authority) -> dict[str, str]:
    """The lines that a judge strikes by. It reports `interface` and `direction` as points."""
    return ACTS | {f"own-{number}": line for number, line in enumerate(authority.prose_red_lines, 1)}


def fixed_part(authority: Authority) -> str:
    text = render(
        "judge.md.j2",
        catalog=authority.catalog.name,
        points=authority.catalog.points.values(),
        red_lines=red_lines(authority),
        notes=authority.mandate.notes.strip(),
        entries=[_json(_entry(entry)) for entry in authority.library.entries if entry.is_rule],
    )
    return printable(text)


def shown_options(question: Question, reading: int) -> list[str]:
    """On the second reading every option has another number, so a habit of position contradicts itself."""
    options = list(dict.fromkeys(question.options))
    if len(options) == 1:
        options.append(NONE_OF_THESE)
    return options if reading == 1 else options[1:] + options[:1]


def variable_part(case: Case, earlier: Sequence[Precedent], reading: int) -> str:
    question = case.question
    details = dict(zip(question.options, question.details, strict=False))
    suspected = {strike.option: strike.line for strike in case.suspected}
    facts = {
        "reading": reading,
        "task": _task(case.task) if case.task else None,
        "grants": [
            _filled({"source": basis, "point": grant.point, "about": grant.about, "answer": grant.answer})
            for basis, grant in case.grants.items()
        ],
        "library_entries_for_this_question": [
            _entry(entry) for entry in case.authority.remembered(question) if not entry.is_rule
        ],
        "earlier": [_precedent(precedent) for precedent in earlier],
        "worker_tag": case.tag.name if case.tag else None,
        "plan" if question.form == "plan" else "question": question.text,
        "multiple": question.multiple,
        "suspected": suspected.get(OPEN),
        "options": [
            _filled(
                {
                    "number": number,
                    "text": unmarked(option),
                    "detail": details.get(option),
                    "suspected": suspected.get(option),
                }
            )
            for number, option in enumerate(shown_options(question, reading), 1)
        ],
    }
    return printable(render("judge-case.md.j2", case=_json(_filled(facts))))


def _entry(entry: Preference) -> dict[str, object]:
    """Without its confidence: code applies that, and a judge would use it to settle conflicts."""
    fields = {
        name: getattr(entry, name) for name in ("situation", "prefer", "over", "unless", "apply", "why")
    }
    return _filled({"source": f"preference:{entry.id}", "project": bool(entry.project), **fields})


def _task(task: TaskSpec) -> dict[str, object]:
    lifted = "delete" in task.lift
    return _filled({"id": task.id, "goal": task.goal, "scope": task.scope, "may_delete_files": lifted})


def _precedent(precedent: Precedent) -> dict[str, object]:
    state = "answered by the user" if precedent.by_user else f"answered from {precedent.basis}"
    return _filled(
        {
            "id": precedent.id,
            "task": precedent.task,
            "question": tail(precedent.question.text, LONGEST_PRECEDENT),
            "options": [head(option, 100) for option in precedent.question.options[:8]],
            "state": "still held" if precedent.answer is None else state,
            "answer": head(spoken(precedent.answer or ""), LONGEST_PRECEDENT),
        }
    )


def _filled(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def _json(value: object) -> str:
    """One line, so that no words of a worker can pass for a heading of the prompt."""
    return json.dumps(value, ensure_ascii=False)
