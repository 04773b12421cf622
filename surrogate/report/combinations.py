"""What the night found can be taken together, and what it could not fit."""

from surrogate.core.night import combining
from surrogate.core.night.events import Combined, Misfit
from surrogate.core.night.state import Night
from surrogate.core.text import head, one_line
from surrogate.report import offers
from surrogate.report.rulings import Record


def combinations(night: Night) -> list[Record]:
    """Those whose tasks are all still there to take, as they were when they were tried."""
    groups = combining.groups(night)
    standing = (
        combined
        for key, combined in night.combinations.items()
        if key in groups and (combined.members or combined.misfits)
        if combining.still_stands(night, combined)
        if not any(night.tasks[member.task].taken for member in combined.members)
    )
    return [_record(night, combined) for combined in standing]


def _record(night: Night, combined: Combined) -> Record:
    tasks = [member.task for member in combined.members]
    misfits = (m for m in combined.misfits if combining.version(night, night.tasks[m.task]) in combined.tried)
    return {
        "project": combined.project,
        "base": combined.base,
        "branch": combined.branch,
        "tasks": tasks,
        "fitted": [member.task for member in combined.members if member.fitting],
        "checks": combined.checks,
        "left_out": [
            {
                "task": misfit.task,
                "why": _why(night, misfit),
                # Otherwise it goes onto the branch that `take` makes, which offers the command.
                "command": None if tasks else offers.send_back(night, misfit, combined.base, ()),
            }
            for misfit in misfits
        ],
        "take_command": offers.take_all(night) if tasks else None,
    }


def _why(night: Night, misfit: Misfit) -> str:
    why = misfit.why.partition("\n")[0]
    for side in combining.fittings_of(night, night.tasks[misfit.task])[-1:]:
        stuck = next((hold.question.text for hold in side.holds.values()), side.reason)
        if side.state != "done":
            return f"{why}. Fitting it ended {side.state}, on {side.branch}: {head(one_line(stuck), 300)}"
        return f"{why}, also after its worker had fitted it on {side.branch}"
    return why
