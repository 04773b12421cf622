"""A task's commits and their messages, made fit to push.

The messages are the worker's own. For work that it left uncommitted, one is made from the goal and the
worker's summary. Work that is saved half way is marked `Unfinished:`, and never reaches a user's branch so.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from surrogate.core.night.state import Task
from surrogate.core.text import one_line, printable
from surrogate.workspace.project import Project, fields

# The key of the finding that a git hook refused the commit.
HOOK = "git-hook"
UNFINISHED = "Unfinished: "
REVERTED = "Revert changes that the user refused"
WIDTH = 72
# More than this from a `command` worker is a build log, not an account of the work.
_MOST_LINES_OF_A_COMMAND = 20


@dataclass(frozen=True, slots=True)
class Patch:
    """The difference between two commits, and the message that it is to have."""

    before: str
    after: str
    message: str


def goal_subject(task: Task) -> str | None:
    """The goal's first line or first sentence, if that is short enough to stand whole."""
    line = one_line(task.spec.goal.strip().partition("\n")[0])
    sentence = line.replace("。", ". ").partition(". ")[0]
    return next((text for text in (line, sentence) if 0 < len(text) <= WIDTH), None)


def commit_message(task: Task, paths: Sequence[str]) -> str:
    """For work in `paths` that the worker did not commit."""
    if task.message:
        return task.message
    subject = goal_subject(task) or _files_subject(paths)
    return f"{subject}\n\n{_body(task, subject)}".strip()


def _files_subject(paths: Sequence[str]) -> str:
    names = list(dict.fromkeys(one_line(PurePosixPath(path).name) for path in paths))
    subject = f"Update {', '.join(names)}"
    return (
        subject if names and len(subject) <= WIDTH else f"Update {len(paths)} file" + "s" * (len(paths) != 1)
    )


def _body(task: Task, subject: str) -> str:
    said, goal = as_text(task.summary), as_text(task.spec.goal)
    is_log = not task.spec.agent_kind.converses and said.count("\n") >= _MOST_LINES_OF_A_COMMAND
    parts = [goal if one_line(goal) != subject else "", "" if is_log else said]
    checks = "\n".join(f"Checked with: {one_line(command)}" for command in task.spec.done_when)
    return "\n".join(map(_wrapped, ("\n\n".join(filter(None, parts)) or checks).split("\n")))


def _wrapped(line: str) -> str:
    if line.startswith(("|", "    ", "\t")):
        return line
    hanging = "  " if line.lstrip().startswith(("- ", "* ")) else ""
    return textwrap.fill(
        line, WIDTH, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )


def as_text(message: str) -> str:
    """Without colours, and with every other terminal control spelled out."""
    if "\x1b" in message:
        from rich.text import Text

        message = Text.from_ansi(message).plain
    return printable(message).strip()


async def own_patches(project: Project, task: Task) -> tuple[list[Patch], Patch]:
    """The task's work commit by commit, and as one. The first is empty if its history is unfit to keep."""
    assert task.start and task.commit
    span = f"{task.start}..{task.commit}"
    log = await project.git("rev-list", "--reverse", "--format=%P%n%B%x00", "--encoding=UTF-8", span, "--")
    made = commit_message(task, [change.path for change in task.changes])
    patches: list[Patch] = []
    before, previous, straight = task.start, task.start, True
    for record in log.stdout.split("\0\n")[:-1]:
        heading, parents, message = record.split("\n", 2)
        straight &= parents == previous
        previous = heading.removeprefix("commit ")
        # What was only saved goes into the commit that follows it.
        if " " not in parents and not message.startswith((UNFINISHED, REVERTED)):
            patches.append(Patch(before, previous, as_text(message) or made))
            before = previous
    whole = Patch(task.start, task.commit, _as_one(task, [patch.message for patch in patches] or [made]))
    if before != task.commit:
        patches.append(Patch(before, task.commit, made))
    if not straight or (len(patches) > 1 and await _puts_a_file_back(project, patches)):
        return [], whole
    if patches and not any("\n\n" in patch.message for patch in patches):
        patches[-1] = replace(patches[-1], message=_as_one(task, [patches[-1].message]))
    return patches, whole


def _as_one(task: Task, messages: Sequence[str]) -> str:
    """The first subject stands for all. If that leaves no body, the worker's summary is one."""
    joined = "\n\n".join(dict.fromkeys(filter(None, (task.message, *messages))))
    return joined if "\n\n" in joined else f"{joined}\n\n{_body(task, joined)}".strip()


async def _puts_a_file_back(project: Project, patches: Sequence[Patch]) -> bool:
    """A file that was changed and put back was never checked, and may be one that the user refused."""
    names = ("diff-tree", "-r", "-z", "--name-only", "--no-commit-id")
    pairs = "".join(f"{patch.after} {patch.before}\n" for patch in patches)
    on_the_way = fields(await project.git(*names, "--stdin", input=pairs))
    return bool(
        set(on_the_way) - set(fields(await project.git(*names, patches[0].before, patches[-1].after)))
    )
