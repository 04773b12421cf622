"""The morning by keyboard: one key for each hold, each unasked decision and each inference."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

import click

from surrogate.core.errors import BadInput
from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.night.user_acts import CHOICE_KINDS, same_answer
from surrogate.morning import cards, terminal
from surrogate.morning.acts import Choice, Morning, answering
from surrogate.morning.overturn_scope import ask_scope
from surrogate.morning.replies import UserReply
from surrogate.morning.story import show_diff, whole_diff
from surrogate.report.rulings import hold_record, needs_review, open_holds
from surrogate.report.unasked import unasked_decisions
from surrogate.store.log import read_night

# What a key does. False leaves the card on the screen for another key.
Action = Callable[[], bool]
Settle = Callable[[UserReply], None]
# Each press of the remember key moves on to the next.
REACHES = (
    "not be remembered",
    "be remembered for this project. Press r again for all projects",
    "be remembered for all projects",
)


def agenda(nights: Iterable[Night]) -> list[tuple[str, str]]:
    """The night and id of each open hold, then of each unasked decision and inference to review."""
    holds: list[tuple[str, str]] = []
    unasked: list[tuple[str, str]] = []
    inferences: list[tuple[str, str]] = []
    for night in nights:
        holds += [(night.id, hold["id"]) for hold in open_holds(night)]
        unasked += [(night.id, d.id) for d in unasked_decisions(night) if d.awaits_review]
        asked = (d for d in night.decisions.values() if not d.unasked)
        inferences += [(night.id, d.id) for d in asked if needs_review(night, d)]
    return holds + unasked + inferences


class KeyboardReview:
    def __init__(self, morning: Morning, keyboard: terminal.Keyboard, to_remember: dict[str, bool]) -> None:
        """`to_remember` gains the id of each answer to keep, and whether it is for all projects."""
        self._morning, self._keyboard, self._to_remember = morning, keyboard, to_remember
        self._reach = 0
        self._quit = False
        self._task: tuple[Night, Task] | None = None

    def go_through(self, items: list[tuple[str, str]]) -> None:
        for number, (night_id, decision_id) in enumerate(items, 1):
            # Read afresh: an overturn or a running coordinator may have settled it since.
            night = read_night(self._morning.home, night_id)
            decision, place = night.decisions[decision_id], f"{number}/{len(items)}"
            self._task = night, night.tasks[decision.task]
            if night.held_with(decision_id):
                self._hold(night, decision, place)
            elif needs_review(night, decision):
                self._inference(night, decision, place)
            if self._quit:
                return

    def _hold(self, night: Night, decision: Decision, place: str) -> None:
        record = hold_record(night, decision)

        def settle(reply: UserReply) -> None:
            self._morning.answer([answering(night, decision, reply)])
            self._keep(decision)

        keys: dict[str, tuple[str, Action]] = {}
        if record["can_take_leaning"]:
            keys["y"] = "take the leaning", partial(_settled, settle, UserReply(leaning=True))
        title, *body = cards.hold_card(record)
        self._ask([f"{place} Hold {title}", *body], keys | self._reply_keys(decision, settle, "pick", "type"))

    def _inference(self, night: Night, ruling: Decision, place: str) -> None:
        def settle(reply: UserReply) -> None:
            choice = Choice(night, ruling, reply.answer_to(ruling))
            if same_answer(choice.answer, ruling.answer) and ruling.unasked:
                confirm()
                return
            self._morning.overturn(choice, ask_scope(night, ruling, self._keyboard))
            self._keep(ruling)

        def confirm() -> bool:
            self._morning.confirm(night, ruling)
            self._keep(ruling)
            return True

        kind, pick, write = "Inference", "overturn to", "overturn in words"
        if ruling.unasked:
            kind, pick, write = "Decided without asking", "choose", "change it in words"
        keys = {"y": ("confirm", confirm)} | self._reply_keys(ruling, settle, pick, write)
        title, *body = cards.ruling_card(night, ruling)
        self._ask([f"{place} {kind} {title}", *body], keys)

    def _reply_keys(
        self, decision: Decision, settle: Settle, pick: str, write: str
    ) -> dict[str, tuple[str, Action]]:
        def typed() -> bool:
            with self._keyboard.typing():
                reply = terminal.ask_for_reply(decision)
            return reply is not None and _settled(settle, reply)

        numbers = range(1, min(9, len(decision.question.options)) + 1)
        keys: dict[str, tuple[str, Action]] = {
            str(number): (f"{pick} that option", partial(_settled, settle, UserReply(numbers=(number,))))
            for number in numbers
        }
        keys["t"] = write, typed
        return keys | ({"r": ("remember", self._widen_reach)} if decision.kind in CHOICE_KINDS else {})

    def _widen_reach(self) -> bool:
        self._reach = (self._reach + 1) % len(REACHES)
        self._morning.say(f"  Your answer will {REACHES[self._reach]}.")
        return False

    def _keep(self, decision: Decision) -> None:
        if self._reach:
            self._to_remember[decision.id] = self._reach > 1

    def _ask(self, card: list[str], keys: dict[str, tuple[str, Action]]) -> None:
        if self._task and self._task[1].changes:
            keys = keys | {"d": ("see the diff", partial(self._show_diff, *self._task))}
        keys = keys | {"s": ("skip", lambda: True), "q": ("finish", self._finish)}
        self._reach = 0
        terminal.show(card)
        while True:
            click.echo(_legend(keys))
            while (key := self._keyboard.key()) not in keys:
                pass
            try:
                if keys[key][1]():
                    return
            except BadInput as error:
                self._morning.say(str(error))

    def _show_diff(self, night: Night, task: Task) -> bool:
        with self._keyboard.typing():
            show_diff(asyncio.run(whole_diff(self._morning.home, night, task)))
        return False

    def _finish(self) -> bool:
        self._quit = True
        return True


def _settled(settle: Settle, reply: UserReply) -> bool:
    settle(reply)
    return True


def _legend(keys: dict[str, tuple[str, Action]]) -> str:
    by_label: dict[str, list[str]] = {}
    for key, (label, _) in keys.items():
        by_label.setdefault(label, []).append(key)
    spans = {label: "-".join(dict.fromkeys([own[0], own[-1]])) for label, own in by_label.items()}
    return "  " + "  ".join(f"{click.style(f'[{span}]', bold=True)} {label}" for label, span in spans.items())
