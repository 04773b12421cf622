"""Holds and rulings as a terminal shows them. Other people's words never start a line of their own."""

from surrogate.core.night.state import Decision, Night
from surrogate.core.question import spoken
from surrogate.core.text import head, one_line, printable
from surrogate.report.rulings import Citations, Record

FINDINGS_SHOWN = 20


def _quoted(text: str) -> list[str]:
    return [f"  │ {line}" for line in printable(text).strip().split("\n")]


def _field(label: str, *parts: str | None) -> list[str]:
    text = " — ".join(one_line(part) for part in parts if part)
    return [f"  {label}: {text}"] if text else []


def hold_card(hold: Record) -> list[str]:
    tasks = ", ".join([hold["task"], *(other["task"] for other in hold["merged"])])
    lines = [one_line(f"{hold['id']} · {tasks} · {hold['point'] or hold['kind']} · night {hold['night']}")]
    lines += _quoted(hold["question"])
    if hold["summary"] != hold["question"]:
        lines += _field("In short", hold["summary"])
    for finding in hold["findings"][:FINDINGS_SHOWN]:
        lines += _field("Found", finding["kind"], finding["path"], head(finding["evidence"], 300))
    if len(hold["findings"]) > FINDINGS_SHOWN:
        lines += _field("Found", f"{len(hold['findings']) - FINDINGS_SHOWN} more, which the report lists")
    for choice in hold["choices"]:
        struck = choice["red_line"] and f"red line: {choice['red_line']}"
        lines += _field(f"  {choice['number']}", choice["text"], choice["detail"], struck)
    lines += _field("Leaning", spoken(hold["leaning"] or "none"), hold["leaning_reason"])
    lines += _field("Held because", hold["reason"])
    lines += _field("Basis", hold["basis"], hold["cited"])
    if len(hold["waiting_tasks"]) > 1:
        lines += _field("Waiting on it", ", ".join(hold["waiting_tasks"]))
    if side := hold["exploration"]:
        lines += _field("Explored along the leaning", side["state"], side["branch"])
    if hold["user_command"]:
        lines.append(f"  Yours to run, if you want it: {printable(hold['user_command'])}")
    return lines


def ruling_card(night: Night, ruling: Decision) -> list[str]:
    lines = [f"{ruling.id} · {ruling.task} · night {night.id}", *_quoted(ruling.question.text)]
    for number, option in enumerate(ruling.question.options, 1):
        lines += _field(f"  {number}", option)
    if found := ruling.unasked:
        lines += (
            _field("The work chose", found.chosen)
            + _field("In the code", found.where, found.quote)
            + _field("Why it matters", found.why)
        )
        return (
            lines
            + _field("Basis", found.basis, Citations(night).words(ruling))
            + _field("You said", spoken(ruling.user_answer or ""))
        )
    lines += _field("Answered", spoken(ruling.answer or ""))
    if ruling.user_answer is None:
        lines += _field("Why", ruling.ruling.reason)
        lines += _field("Basis", ruling.ruling.basis, Citations(night).words(ruling))
    return lines + _field("Built on it", built_on(night, ruling))


def built_on(night: Night, ruling: Decision) -> str:
    task = night.tasks[ruling.task]
    later = sum(other.ruled.seq > ruling.ruled.seq and not other.void for other in task.decisions)
    started = [other.id for other in night.dependants(task.id) if other.start]
    parts = [f"the work of {task.id} since {ruling.ruled.at:%H:%M}"]
    if later:
        parts.append(f"{later} later ruling{'s' * (later > 1)}")
    return ", ".join(parts + [f"task {name}" for name in started])
