"""The report of a night that the team-flow skill ran, from its pipe-separated log."""

import re
import shlex
from datetime import UTC, datetime

from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night import events as ev
from surrogate.core.night.fold import apply, begin
from surrogate.core.night.moves import MOVES
from surrogate.core.night.state import Night
from surrogate.core.preferences import Library
from surrogate.core.question import Question, Ruling
from surrogate.core.secrets import mask
from surrogate.core.text import head, one_line
from surrogate.report.document import describe
from surrogate.report.rulings import Record
from surrogate.teamflow.log.rows import (
    BY_USER,
    CONFIDENCE,
    HOLD,
    LEANING,
    TO_REVIEW,
    LogRow,
    UnreadableRow,
    read_row,
)

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:\.\d+)?")
_HELD = re.compile(rf"(?:{HOLD}|挂起)\s*(?:$|[:：（(])", re.IGNORECASE)
_LEANING = re.compile(rf"{LEANING}\s*[:：]")
_OUR_ID = re.compile(r"[0-9a-z]{3,6}-\d+")
_FIGURE = re.compile(
    r"(?<![\d,.])(\d[\d,]{0,15}(?:\.\d{1,6})?) ?(万|[km](?= ?token))? ?(token|个?小时|分|秒|h|m|s)", re.I
)
_SCALE = {"": 1, "k": 1e3, "万": 1e4, "m": 1e6}
_SECONDS = {"小时": 3600, "个小时": 3600, "h": 3600, "分": 60, "m": 60, "秒": 1, "s": 1}
_HEALTHY = ("ready", "agentwait")
_ENDED = ("failed", "stopped", "outcome_unknown")


def describe_pipe_log(text: str, file: str, most: int | None) -> tuple[Record, list[Problem]]:
    """The report, and the rows that it leaves out. Rows carry no date, so its times are `HH:MM`."""
    rows, problems = _read(text, file)
    if not rows:
        fix = "give the team-flow skill's decisions-<date>.log as UTF-8, or a .jsonl log of ours"
        raise BadInput(*problems[:3], Problem("no row of this file can be read", fix, file))
    health = [row for row in rows if row.kind == "health"]
    beats = [row["心跳"] for row in health if row["心跳"]]
    dated = _DATE.findall(file.rpartition("/")[2]) or _DATE.findall(" ".join(beats[:1]))
    night = _night(rows, dated[0] if dated else file.rpartition("/")[2])
    report = describe(night, most)
    report["health"] |= {
        "state": "imported",
        "warnings": [str(problem) for problem in problems]
        + [
            f"{row.time} {row.plain[0]} {row['状态']}"
            for row in health
            if row["状态"].lower() not in _HEALTHY
        ],
        "started": rows[0].time,
        "last_event": rows[-1].time,
        "events": len(rows),
        "heartbeats": [beats[0], beats[-1]] if beats else None,
        **dict.fromkeys(["until", "sandbox", "resume_command"]),
    }
    report["cost"] |= _cost([row["累计"] for row in rows if row.kind == "cost"])
    report["failures"] = _failures(health)
    report["trend"] = {"nights": [], "waiting": []}
    _restate_tasks(report, night, rows)
    _restate_rulings(report, rows, [row.plain[0] for row in health])
    return report, problems


def _read(text: str, file: str) -> tuple[list[LogRow], list[Problem]]:
    rows, problems = [], []
    for number, line in enumerate(mask(text).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.strip():
            try:
                rows.append(read_row(number, line))
            except UnreadableRow as error:
                what = f"this row is left out, as {error}: {head(one_line(line), 200)}"
                problems.append(Problem(what, file=file, line=number))
    for row in rows:
        if row["置信"] and row["置信"] not in CONFIDENCE:
            what = f"置信 is not 高, 中 or 低, and is left out: {head(one_line(row['置信']), 60)}"
            problems.append(Problem(what, file=file, line=row.line))
    return rows, problems


def _night(rows: list[LogRow], name: str) -> Night:
    changes = dict.fromkeys(row.plain[0] for row in rows if row.kind in ("decision", "progress"))
    mandate = Mandate(tasks=tuple(TaskSpec(id=change, project="", goal="") for change in changes))
    never = datetime.min.replace(tzinfo=UTC)
    night = begin(ev.NightOpened(night=name, mandate=mandate, library=Library(), bases={}, until=never))
    latest: dict[tuple[str, ...], str] = {}
    for row in (row for row in rows if row.kind == "decision"):
        earlier = night.decisions.get(latest.get(row.plain, ""))
        is_open = earlier is not None and earlier.answer is None
        if earlier and row["理由"] == BY_USER:
            act = ev.Answered if is_open else ev.Overturned
            apply(night, act(id=earlier.id, answer=row["裁决"]))
            continue
        latest[row.plain] = earlier.id if earlier and is_open else f"row-{row.line}"
        question = Question(text=row.plain[2], options=row.items("选项"), point=row.plain[1] or None)
        ruled = ev.Ruled(
            seq=row.line, task=row.plain[0], id=latest[row.plain], question=question, ruling=_ruling(row)
        )
        apply(night, ruled)
    return night


def _ruling(row: LogRow) -> Ruling:
    held = _HELD.match(row["裁决"])
    reason, *leaning = _LEANING.split(row["理由"], maxsplit=1) if held else [row["理由"]]
    inferred = TO_REVIEW in reason or row["依据"].startswith("偏好库")
    return Ruling(
        tier="hold" if held else "infer" if inferred else "answer",
        answer=None if held else row["裁决"],
        reason=reason.removeprefix(TO_REVIEW).strip(" :：;；,，"),
        leaning=leaning[0].strip() if leaning else None,
        basis=row["依据"] or None,
        conditions=row.items("命中条件"),
        confidence=CONFIDENCE.get(row["置信"]),
    )


def _restate_tasks(report: Record, night: Night, rows: list[LogRow]) -> None:
    last = {row.plain[0]: row for row in rows if row.kind == "progress"}
    for task in report["tasks"]:
        row = last.get(task["id"])
        named = row["停止位置"] if row and row["停止位置"] in MOVES else "unknown"
        task |= {"state": "held" if night.tasks[task["id"]].holds else named, "timeline": []}
        task |= dict.fromkeys(["project", "agent", "attempts", "diff", "cost"])
        if row:
            steps = int(row["推进步数"]) if re.fullmatch(r"\d{1,9}", row["推进步数"]) else row["推进步数"]
            task["progress"] = {"position": row["停止位置"], "steps": steps, "diff": row["diff"]}
            task["worktree"] = row["隔离位置"] or None


def _restate_rulings(report: Record, rows: list[LogRow], dispatches: list[str]) -> None:
    by_id = {f"row-{row.line}": row for row in rows}
    for record in [*report["decisions"], *report["holds"], *report["answered"]]:
        record |= {"at": by_id[record["id"]].time, "message": by_id[record["id"]]["msg"] or None}
    for decision in report["decisions"]:
        decision["overturn_command"] = None
    # A row does not name its dispatch, so the last one is sure only where the night had one change.
    dispatch = dispatches[-1] if dispatches and len(report["tasks"]) == 1 else "<dispatch>"
    for hold in report["holds"]:
        for choice in hold["choices"]:
            choice["command"] = None
        if _OUR_ID.fullmatch(hold["message"] or ""):
            hold |= {
                "answer_command": f"surrogate answer {shlex.quote(hold['message'])}",
                "can_take_leaning": False,
            }
        else:
            subject = one_line(f"{hold['point']}: {hold['leaning'] or '<裁决>'}")
            words = [
                "orca",
                "orchestration",
                "send",
                "--to",
                f"dispatch:{one_line(dispatch)}",
                "--subject",
                subject,
            ]
            hold["answer_command"] = shlex.join(words)


def _failures(health: list[LogRow]) -> list[Record]:
    last_ready = max((row.line for row in health if row["状态"].lower() == "ready"), default=0)
    return [
        {
            "task": row.plain[0],
            "state": "retried" if row.line < last_ready else "failed",
            "reason": f"{row.time} {row['状态']}",
        }
        for row in health
        if row["状态"].lower() in _ENDED
    ]


def _cost(totals: list[str]) -> Record:
    stated = totals[-1] if totals else None
    tokens, seconds = [], []
    for digits, scale, unit in _FIGURE.findall((stated or "").lower()):
        amount = float(digits.replace(",", "")) * _SCALE[scale]
        if unit == "token":
            tokens.append(round(amount))
        else:
            seconds.append(amount * _SECONDS[unit])
    return {
        "stated": stated,
        "tokens": tokens[0] if tokens else None,
        "seconds": sum(seconds) if seconds else None,
    }
