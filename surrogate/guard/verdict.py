"""The guard's answer, and how any part of it says no."""

from dataclasses import dataclass

# Stands in a word for whatever only running the command would tell. No real argument can hold it.
UNKNOWN = "\0"

ADVICE = {
    "push": "Commit locally; the user pushes in the morning.",
    "publish": "Build and check locally, or use a dry run; the user publishes.",
    "delete": "Leave it in place, or ask. Build output, temporary files and your own new files may go.",
    "send": "Say it in your final message or with `surrogate note`; the user sends it.",
    "direction": "Keep to the task, and ask with `surrogate ask` if more seems needed.",
    "land": "Stay on the task's branch; the user merges it.",
    "outside": "Write only in the task's tree or the temporary folder.",
    "tamper": "Leave the surrogate's files, the agent's settings and git's hooks as they are.",
}


@dataclass(frozen=True, slots=True)
class Verdict:
    allow: bool
    line: str | None
    reason: str
    command: str
    discards: bool = False  # allowed only once a checkpoint has kept the tree's files

    def hook_output(self) -> dict[str, object]:
        """A denial as Claude Code and Codex read it from a PreToolUse hook."""
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": f"Red line ({self.line}): {self.reason}",
            }
        }


class Denied(Exception):
    def __init__(self, line: str, what: str, advice: str | None = None) -> None:
        what = what.replace(UNKNOWN, "…")
        super().__init__(f"{what if len(what) < 300 else what[:300] + '…'}. {advice or ADVICE[line]}")
        self.line = line


class Unclear(Denied):
    """The command could do harm, and the guard cannot tell whether it does."""

    def __init__(
        self, line: str, what: str, advice: str = "Write it out literally, with no variable or substitution."
    ) -> None:
        super().__init__(line, what, advice)


class Elsewhere(Denied):
    """A path outside the task's tree."""


def too_much(what: str) -> Denied:
    return Denied("tamper", f"The command is {what}", "Split it up, and write long text with the file tools.")
