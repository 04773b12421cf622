"""What the log learns of a team-flow change when a turn ends, since it has no branch of ours to show."""

import asyncio

from surrogate.coordinator.context import Context
from surrogate.core.night import recall
from surrogate.core.night.events import Progressed, Warned
from surrogate.core.night.state import Task
from surrogate.core.teamflow.audit import disagreements
from surrogate.core.teamflow.change import stage
from surrogate.core.text import head, one_line
from surrogate.teamflow.files import read_change
from surrogate.teamflow.worktrees import sizes


async def record(context: Context, task: Task) -> None:
    place, night = context.place(task), context.night
    if place.spec.change is None:
        return
    points = [hold.question.point for hold in task.holds.values() if hold.question.point]
    held = f", held at {points[0]}" if points else ""
    if place.spec.on:
        await context.record(task, Progressed(position=f"not visible from here{held}"))
        return
    change = await asyncio.to_thread(read_change, place.spec, night.opened.changes.get(task.id, {}))
    for text in disagreements(task.spec, change, recall.at_gates(task)):
        if f"{task.id}: {text}" not in night.warnings:
            context.write(task, Warned(text=text))
    progressed = Progressed(
        position=head(one_line(change.state.get("state", "exploring")), 40) + held,
        steps=max(0, stage(change.state) - stage(change.at_bedtime)),
        diff=await sizes(place.tree.git, place.spec.change),
    )
    await context.record(task, progressed)
