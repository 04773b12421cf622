"""A task's states, and every move between them."""

from typing import Literal

State = Literal["waiting", "running", "held", "paused", "done", "unverified", "failed", "skipped", "stopped"]

# Why a task moved, where that decides what happens next.
Cause = Literal[
    "transient",  # the model's service hiccuped: retried with backoff
    "error",  # unknown: given up after three in a row
    "restart",  # the coordinator died under it
    "repair",  # a check or git hook refused the work
    "limit",  # a usage limit: waits for the reset
    "fatal",  # login or billing: every task of that agent pauses
    "budget",
    "until",
]

MOVES: dict[State, dict[State, str]] = {
    "waiting": {
        "running": "a slot is free and its upstreams allow it",
        "held": "it has an open hold",
        "paused": "a usage limit, a login, a budget or `until`",
        "skipped": "its trigger can no longer be met",
        "stopped": "the user stopped the night",
    },
    "running": {
        "waiting": "it goes again: a retry, a repair or a restart",
        "held": "a question or its finished work needs the user",
        "paused": "a usage limit, a login, a budget, `until`, or a project out of reach",
        "done": "the checks passed on its final commit",
        "unverified": "the worker says done, and nothing could confirm it",
        "failed": "it could not be set up, or its retries ran out",
        "stopped": "the user stopped the night",
    },
    "held": {"waiting": "its holds were answered, or a ruling was overturned"},
    "paused": {"waiting": "the limit reset, or the user resumed", "stopped": "the user stopped the night"},
    "stopped": {"waiting": "the user resumed"},
    "done": {"waiting": "the user revised it, or overturned a ruling"},
    "unverified": {"waiting": "the user revised it, or overturned a ruling"},
    "failed": {"waiting": "the user revised it, or overturned a ruling"},
    "skipped": {"waiting": "an upstream task runs again"},
}

FINISHED: frozenset[State] = frozenset({"done", "unverified", "failed", "skipped"})


class IllegalMove(ValueError):
    """A move that the table does not have: a bug of ours, or an edited log."""


def check_move(task: str, current: State, to: State) -> None:
    if to != current and to not in MOVES[current]:
        raise IllegalMove(f"task {task} cannot go from {current} to {to}")
