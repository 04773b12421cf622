"""Merging into the user's branches, by tools other than git."""

from surrogate.guard.patterns import Table

COMMANDS = Table({
    "tf": "deisolate --merge, prototype deisolate --merge, isolate --force",
    "gh tea": "pr|pulls merge",
    "glab": "mr merge|accept",
    "hub gt": "merge|land",
    "arc": "land",
    "az": "repos pr update --status=completed|--auto-complete",
    "aws": "codecommit merge-*",
})  # fmt: skip
