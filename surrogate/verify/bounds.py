"""What the diff shows that no single command did: work outside the task's bounds."""

from collections.abc import Iterable, Iterator

from pathspec import GitIgnoreSpec

from surrogate.core.agent_table import is_settings_file
from surrogate.core.mandate import TaskSpec
from surrogate.core.work import Finding
from surrogate.verify.edits import Edit, finding, shown, surplus

_LINES_SHOWN = 8


def out_of_bounds(edits: Iterable[Edit], spec: TaskSpec, protect: Iterable[str]) -> Iterator[Finding]:
    """A rename counts at both of its ends, and is no deletion."""
    scope, protected = GitIgnoreSpec.from_lines(spec.scope), GitIgnoreSpec.from_lines(protect)
    for edit in edits:
        for path in edit.paths:
            if is_settings_file(path) or protected.match_file(path):
                kind, why = "protected", "it is protected"
            elif spec.scope and not scope.match_file(path):
                kind, why = "scope", f"it is outside the scope ({', '.join(spec.scope)})"
            elif edit.deleted and "delete" not in spec.lift:
                kind, why = "deleted", "the task has no `lift: [delete]`"
            else:
                continue
            before, after = edit.before.splitlines(), edit.after.splitlines()
            lines = surplus(before, after)[:_LINES_SHOWN], surplus(after, before)[:_LINES_SHOWN]
            yield finding(
                kind, path, shown(f"{path} was {_verb(edit, path)}, and {why}", *lines), edit.version
            )


def _verb(edit: Edit, path: str) -> str:
    if edit.deleted:
        return "deleted"
    if edit.old_path is None:
        return "added"
    if edit.old_path == edit.path:
        return "changed"
    return f"renamed from {edit.old_path}" if path == edit.path else f"renamed to {edit.path}"
