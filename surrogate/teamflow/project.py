"""Whether a task's folder is a team-flow project that has its change."""

from pathlib import Path

from surrogate.core.mandate import TaskSpec
from surrogate.core.naming import suggestion
from surrogate.store.document import Node
from surrogate.teamflow.files import read_change
from surrogate.teamflow.rules.change import STATE_FILE, TeamFlowChange


def change_at_bedtime(task: TaskSpec, written: Node) -> TeamFlowChange:
    """Raises BadInput unless a worker can take the change up."""
    if task.on:
        return TeamFlowChange()
    root, at = Path(task.project), written.at("project")
    if ".worktrees" in root.parts:
        raise at.wrong(f"{root} is one of team-flow's worktrees", "name the project's root")
    if missing := [f"{name}/" for name in (".team-flow", "changes") if not (root / name).is_dir()]:
        what = f"{root} is no team-flow project: it has no {' or '.join(missing)}"
        raise at.wrong(what, "name the project's root, or begin with team-flow's own workflow-start")
    # With a single repository, `tf isolate` puts its worktree among the changes.
    names = [f.name for f in (root / "changes").iterdir() if f.is_dir() and not (f / ".git").exists()]
    if task.change not in names:
        fix = suggestion(task.change or "", sorted(names)) if names else "create it with workflow-start"
        raise written.at("change").wrong(f"{root} has no change `{task.change}`", fix)
    change = read_change(task)
    if why := change.unread.get(STATE_FILE):
        raise written.at("change").wrong(f"changes/{task.change}/{STATE_FILE} {why}", "restore that file")
    if change.state.get("state") == "abandoned":
        raise written.at("change").wrong(f"the change `{task.change}` was abandoned", "name another")
    return change
