"""Choosing the next step from the request alone, so that a resume, a fork and a new server all work."""

import re
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from surrogate.agents.scripted.request import Block, Request
from surrogate.agents.scripted.steps import Action, Fault, HttpError, Say, Step, Subagent, Together, Tool

# Gives the structured reply, or prose, or any step.
Judge = Callable[[Request], Mapping[str, object] | str | Action]

_CALL_ID = re.compile(r"toolu_step(\d+)_")
_CUT_OFF = re.compile("Tool call interrupted|This command was cut off")
# Claude Code puts this in the model's mouth when it resumes a turn that was cut short.
_FILLER = "No response requested."


class Script:
    """A conversation is chosen by the longest marker in its first prompt. "" matches any."""

    def __init__(self, conversations: Mapping[str, Sequence[Step]], judge: Judge | None) -> None:
        self.conversations, self.judge = dict(conversations), judge
        self._strikes: Counter[tuple[str, int]] = Counter()
        self._lock = threading.Lock()

    def marker(self, request: Request) -> str | None:
        if not request.tools or ("StructuredOutput" in request.tools and not _is_at_work(request)):
            return None
        first = "".join(request.prompts[:1])
        return max((marker for marker in list(self.conversations) if marker in first), key=len, default=None)

    def reply(self, request: Request) -> list[Block] | Fault:
        marker, place = self.marker(request), _replies_so_far(request)
        action = self._unscripted(request) if marker is None else self._step(marker, place, request)
        if isinstance(action, Subagent):
            prompt = f"Do part {place} of {marker}"
            self.conversations[prompt] = action.steps
            fields = {"description": "Do a part", "prompt": prompt, "run_in_background": action.background}
            action = Tool("Agent", {**fields, "subagent_type": "general-purpose"})
        if isinstance(action, Fault):
            return action
        if isinstance(action, Say):
            return [{"type": "text", "text": action.text}]
        return [
            {"type": "tool_use", "id": _call_id(place), "name": tool.name, "input": dict(tool.input)}
            for tool in (action.tools if isinstance(action, Together) else [action])
        ]

    def _step(self, marker: str, place: int, request: Request) -> Action:
        for index, step in enumerate(self.conversations[marker]):
            if isinstance(step, Fault):
                if place == 0 and self._strikes_now(step, (marker, index)):
                    return step
            elif place == 0:
                return step(request) if callable(step) else step
            else:
                place -= 1
        return Say("Done.")

    def _strikes_now(self, fault: Fault, key: tuple[str, int]) -> bool:
        with self._lock:
            self._strikes[key] += 1
            return fault.times is None or self._strikes[key] <= fault.times

    def _unscripted(self, request: Request) -> Action:
        if not request.tools:
            return Say("Done.")
        if self.judge is None or "StructuredOutput" not in request.tools:
            return HttpError(400, "the scripted model has no script for this conversation")
        reply = self.judge(request)
        if isinstance(reply, str):
            return Say(reply)
        return Tool("StructuredOutput", reply) if isinstance(reply, Mapping) else reply


def _is_at_work(request: Request) -> bool:
    """A worker is offered structured output too, when it is asked for its outcome."""
    return "".join(request.prompts[:1]).startswith("# Task ")


def _call_id(place: int) -> str:
    return f"toolu_step{place}_{secrets.token_hex(8)}"


def _replies_so_far(request: Request) -> int:
    """A call that was cut off does not count, so that it is made again."""
    results = [block for block in request.blocks("user") if block["type"] == "tool_result"]
    cut_off = {block["tool_use_id"] for block in results if _CUT_OFF.search(str(block.get("content")))}
    count = 0
    for block in request.blocks("assistant"):
        if found := _CALL_ID.match(block.get("id", "")):
            count = int(found[1]) + (block["id"] not in cut_off)
        elif block["type"] == "text" and block["text"] != _FILLER:
            count += 1
    return count
