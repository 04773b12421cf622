"""The report as one JSON document. Every other format is a rendering of it."""

from dataclasses import asdict

from surrogate.core.night import combining
from surrogate.core.night.commands import command, on_night
from surrogate.core.night.state import Night
from surrogate.core.night.triggers import trigger_met
from surrogate.report import limits_met, offers, rulings, tasks, unasked
from surrogate.report.combinations import combinations
from surrogate.report.rulings import Record
from surrogate.report.trend import trend


def describe(night: Night, most: int | None = None) -> Record:
    """Whole, or with only the first `most` rulings of each status, for a format that shows no more."""
    decisions, counts = rulings.made_for_user(night, most)
    answered = (d for d in night.decisions.values() if d.user_answer is not None and d.ruling.tier == "hold")
    return {
        "night": night.id,
        "health": _health(night),
        "cost": _cost(night),
        "tasks": [tasks.task_record(night, task) for task in night.tasks.values()],
        "combinations": combinations(night),
        "decisions": decisions,
        "decision_counts": counts,
        "unasked": unasked.unasked_records(night),
        "unused_grants": unasked.unused_grants(night),
        "holds": rulings.open_holds(night),
        "answered": [rulings.answered_record(hold) for hold in answered],
        "blocked": tasks.blocked(night),
        "refused_hosts": limits_met.refused_hosts(night),
        "failures": tasks.failures(night),
        # Only the `report` command, which sees the whole home, fills it.
        "other_nights": [],
        "trend": trend(night),
    }


def _health(night: Night) -> Record:
    # A log alone cannot tell a coordinator at work from one that died.
    at_rest = not night.awake and night.resumed_at is not None
    can_go_on = any(
        task.state in ("paused", "stopped") or (task.state == "waiting" and trigger_met(night, task))
        for task in night.tasks.values()
    )
    can_go_on |= combining.is_cut_short(night)
    return {
        "state": "unfinished" if not at_rest else "stopped" if night.stopping else "rested",
        "warnings": list(dict.fromkeys([*night.warnings, *limits_met.warnings(night)])),
        "started": night.opened.at.isoformat(),
        "last_event": night.last_at.isoformat(),
        "until": night.until.isoformat(),
        "events": night.last_seq,
        "sandbox": night.mandate.sandbox,
        "heartbeats": None,
        "review_command": command(night, "review"),
        "status_command": on_night(night, "status"),
        "resume_command": offers.resume(night) if can_go_on or not at_rest else None,
    }


def _cost(night: Night) -> Record:
    return {
        **asdict(night.cost),
        "seconds": round(night.seconds, 1),
        "partial": night.cost_is_partial and night.cost.usd is not None,
        "by_role": {role: asdict(cost) for role, cost in night.cost_by_role.items()},
        "billing": night.opened.billing,
        "quota": night.quota,
        "overage": {agent: asdict(cost) for agent, cost in night.overage.items()},
        "budget": asdict(night.budget),
        "stated": None,
    }
