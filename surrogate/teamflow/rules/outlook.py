"""How far a change can get in a night, as it is told at bedtime."""

from surrogate.core.mandate import TaskSpec
from surrogate.core.rules.authority import Authority
from surrogate.teamflow.rules.change import STATES, TeamFlowChange, approved, stage
from surrogate.teamflow.rules.terms import Terms, architecture_fault

# The points on the way to a build, each with the state in which it is asked.
_WAY = {
    "DP-0": "exploring",
    "DP-1": "exploring",
    "DP-A": "exploring",
    "DP-2": "specifying",
    "DP-3": "bridging",
    "G4": "bridging",
    "DP-4": "approved-for-build",
}
_LEFT_OUT = {"hotfix": ("DP-1", "DP-A", "DP-2"), "tweak": ("DP-1", "DP-A", "DP-2", "DP-3", "G4")}


def outlook(authority: Authority, task: TaskSpec, change: TeamFlowChange) -> list[str]:
    """Where the change stands, then each point at which it is sure to stop, the earliest first."""
    if task.on:
        return [
            "is on another server, so its files cannot be read",
            "stops at the first point that rests on them",
        ]
    state, gate = change.state.get("state", "exploring"), architecture_fault(task, change.state)
    stands = f"is at `{state}`; its architecture gate has {'not passed' if gate else 'passed'}"
    stops = [
        f"{point}, in `{asked_in}`: {why}"
        for point, asked_in in _WAY.items()
        if _is_ahead(point, change, gate) and (why := _obstacle(Terms(authority, task, point), change, gate))
    ]
    if not stops:
        return [stands, "can get as far as DP-7: archiving, Code Landing and G5 wait for you"]
    return [stands, f"stops at {stops[0]}", *(f"and, once you answer, at {stop}" for stop in stops[1:])]


def _is_ahead(point: str, change: TeamFlowChange, gate: str | None) -> bool:
    state = change.state
    if point in _LEFT_OUT.get(state.get("workflow", ""), ()):
        return False
    if point == "DP-A" and gate:
        # No guard of team-flow's tests it, so a later state is no proof. DP-2 and DP-3 wait for it.
        return stage(state) <= STATES.index("bridging")
    return stage(state) <= STATES.index(_WAY[point]) and not approved(state, point)


def _obstacle(terms: Terms, change: TeamFlowChange, gate: str | None) -> str | None:
    point, mandate = terms.point, terms.authority.mandate
    if point == "DP-A":
        return (
            f"architecture is yours to approve, and {gate or 'team-flow will ask, having no `dp_a_result`'}"
        )
    faults = {
        "DP-0": change.brief_fault(),
        "DP-1": terms.scope_fault(),
        "DP-3": terms.scope_fault(),
        "DP-4": terms.mode_fault(tweak=change.is_tweak),
    }
    needs_model = point in ("DP-1", "DP-2", "DP-3") or terms.authority.needs_judge_for_red_lines
    no_model = "it takes a model to check, and `judge` is none" if mandate.judge == "none" else None
    return terms.grant_fault() or faults.get(point) or (no_model if needs_model else None)
