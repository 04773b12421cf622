"""Offering what foresight found about the tasks as a whole: an order, and steps for a large goal.

Nothing changes unless the user says yes to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from surrogate.bedtime.foresight import ForeseenStep, Foresight
from surrogate.bedtime.goals import STEP_OF
from surrogate.bedtime.prompter import Prompter
from surrogate.core.graph import find_cycle
from surrogate.core.mandate import TaskSpec
from surrogate.core.naming import unused_id
from surrogate.verify.edits import listed


@dataclass(frozen=True)
class _After:
    task: TaskSpec
    upstream: TaskSpec
    # The files that both are likely to change. None if the task needs the upstream's work.
    shared: list[str] | None


def offer_order(prompter: Prompter, specs: Sequence[TaskSpec], found: Foresight) -> list[TaskSpec]:
    """The tasks whose `depends_on` and `trigger` the user has agreed to change."""
    if not (order := _order(specs, found)):
        return []
    prompter.heading("These would go better in order")
    for each in order:
        why = f"both change {listed(each.shared, 3)}" if each.shared else "it needs that work"
        prompter.say(f"  {each.task.id} after {each.upstream.id}: {why}")
    if not (prompter.attended and prompter.confirm("Run them so, each on top of the other?", default=False)):
        return []
    ordered = []
    for spec in specs:
        if own := [each for each in order if each.task is spec]:
            # A task without checks is never `done`, and would have the next one skipped.
            needs_success = all(not each.shared and each.upstream.done_when for each in own)
            upstreams = tuple(each.upstream.id for each in own)
            ordered.append(
                replace(spec, depends_on=upstreams, trigger="all_success" if needs_success else "all_done")
            )
    return ordered


def _order(specs: Sequence[TaskSpec], found: Foresight) -> list[_After]:
    """Needs first, then shared files. An order that the user wrote stands, and nothing may close a circle."""
    free = {spec.id: spec for spec in specs if not spec.in_place}
    wanted = [
        _After(spec, free[name], None)
        for spec in free.values()
        for name in found.after.get(spec.id, ())
        if name in free
    ]
    # The nearest pairs first, so that three tasks in one file make a chain.
    pairs = sorted(combinations(enumerate(free.values()), 2), key=lambda pair: pair[1][0] - pair[0][0])
    for (_, first), (_, second) in pairs:
        if shared := sorted({*found.edits.get(first.id, ())} & {*found.edits.get(second.id, ())}):
            wanted.append(_After(second, first, shared))
    graph, order = {spec.id: spec.depends_on for spec in specs}, []
    for each in wanted:
        task, upstream = each.task.id, each.upstream.id
        if each.task.depends_on or each.task.project != each.upstream.project:
            continue
        implied = find_cycle(graph | {upstream: (*graph[upstream], task)})
        if not implied and not find_cycle(graph | {task: (*graph[task], upstream)}):
            graph[task] = (*graph[task], upstream)
            order.append(each)
    return order


def offer_steps(
    prompter: Prompter, spec: TaskSpec, steps: Sequence[ForeseenStep], taken: set[str]
) -> list[TaskSpec]:
    """The task as a chain of steps, of which the first keeps its id. Empty if it stays whole."""
    if len(steps) < 2:
        return []
    prompter.heading(f"{spec.id} is large. It could be {len(steps)} tasks, each checked before the next:")
    for number, step in enumerate(steps, 1):
        prompter.say(f"  {number}. {step.goal}")
        for criterion in step.criteria:
            prompter.say(f"     - {criterion}")
    if not (prompter.attended and prompter.confirm("Split it so?", default=False)):
        return []
    chain: list[TaskSpec] = []
    for number, step in enumerate(steps, 1):
        goal = f"{step.goal}\n\nDo only this, which is step {number} of {len(steps)}{STEP_OF}{spec.goal}"
        part = replace(spec, goal=goal, criteria=tuple(step.criteria))
        if chain:
            name = unused_id(f"{spec.id}-step-{number}", taken)
            part = replace(
                part,
                id=name,
                depends_on=(chain[-1].id,),
                trigger="all_success" if spec.done_when else "all_done",
            )
        chain.append(part)
    return chain
