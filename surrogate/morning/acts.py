"""Logging what the user decides, telling them what it did, and sending the nights on."""

import asyncio
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from surrogate.coordinator.control import is_running, resume_detached, submit
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.language.options import says_no
from surrogate.core.language.screen import strikes
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.events import Answered, Confirmed, Corrected, Overturned, Revised, UserAct
from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.night.user_acts import refusal
from surrogate.core.preferences import OverturnScope
from surrogate.core.question import Answer, Question, spoken
from surrogate.core.text import one_line
from surrogate.morning.replies import UserReply, checked_text
from surrogate.morning.rewinding import account_of_overturn
from surrogate.morning.take.choice import obstacle
from surrogate.report import offers
from surrogate.store.home import Home
from surrogate.store.log import read_night
from surrogate.store.suspension import suspend_overturned
from surrogate.tasks.confirmed import confirmed_mandate
from surrogate.tasks.night_secrets import refuse_secrets
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

_WHERE = {"case": " for this question", "project": " in this project", "always": ""}


@dataclass(frozen=True)
class Choice:
    """The user's answer to one hold or ruling, checked and not yet logged."""

    night: Night
    decision: Decision
    answer: Answer


def answering(night: Night, hold: Decision, reply: UserReply) -> Choice:
    must_be_open(night, hold)
    return Choice(night, hold, reply.answer_to(hold))


def must_be_open(night: Night, hold: Decision) -> None:
    _check(night, Answered(id=hold.id, answer="anything"))


def must_be_reversible(night: Night, ruling: Decision) -> None:
    _check(night, Overturned(id=ruling.id, answer=f"not {ruling.answer}"))


def must_be_revisable(night: Night, task_id: str) -> None:
    _check(night, Revised(task=task_id, text="anything"))


def must_be_movable(night: Night, task_id: str, onto: str) -> None:
    task = night.tasks[task_id]
    if problem := obstacle(task):
        raise BadInput(problem)

    async def exists() -> bool:
        async with Launcher() as launcher:
            return bool(await Project(launcher, Path(task.spec.project)).resolve(onto))

    if not asyncio.run(exists()):
        raise BadInput(Problem(f"{task.spec.project} has no branch or commit `{onto}`", "correct --onto"))


def _check(night: Night, act: UserAct) -> None:
    if why := refusal(night, act):
        raise BadInput(Problem(why))


class Morning:
    """Each act is on disk when its method returns. No work starts until `finish`."""

    def __init__(self, home: Home, say: Callable[[str], None], channel: str = "", sender: str = "") -> None:
        """`channel` and `sender` are logged with answers that come from the page or a phone."""
        self._answered = partial(Answered, channel=channel, sender=sender)
        self.home, self.say = home, say
        self._changed: dict[str, Night] = {}

    def answer(self, choices: Sequence[Choice]) -> None:
        for night in {choice.night.id: choice.night for choice in choices}.values():
            own = [choice for choice in choices if choice.night.id == night.id]
            self._submit(
                night, [self._answered(id=c.decision.id, task=c.decision.task, answer=c.answer) for c in own]
            )
            for choice in own:
                tasks = ", ".join(dict.fromkeys(hold.task for hold in night.held_with(choice.decision.id)))
                self.say(f"Answered {choice.decision.id} ({tasks}): {one_line(spoken(choice.answer))}")
                self._mind_red_line(choice)

    def answered_already(self, choice: Choice, *, send_on: bool) -> None:
        self.say(f"That answer to {choice.decision.id} is in the log already.")
        if send_on:
            if choice.night.tasks[choice.decision.task].rewind:
                submit(self.home, choice.night.id, [])
            self._changed[choice.night.id] = choice.night

    def confirm(self, night: Night, ruling: Decision) -> None:
        self._submit(night, [Confirmed(id=ruling.id, task=ruling.task)])
        self.say(f"Confirmed {ruling.id}.")

    def overturn(self, choice: Choice, scope: OverturnScope = "always") -> None:
        night, ruling = choice.night, choice.decision
        act = Overturned(id=ruling.id, task=ruling.task, answer=choice.answer, scope=scope)
        _check(night, act)
        # First, so that no kill can leave an overturned entry answering.
        suspended = suspend_overturned(self.home, night, ruling, choice.answer, scope)
        self._submit(night, [act])
        self.say(f"Overturned {ruling.id} ({ruling.task}): {one_line(spoken(choice.answer))}")
        for line in account_of_overturn(night, read_night(self.home, night.id), ruling):
            self.say(line)
        for name in (shlex.quote(entry.id) for entry in suspended):
            self.say(
                f"Preference {name} is suspended{_WHERE[scope]}. "
                f"Edit or retire it, or: surrogate prefs restore {name}"
            )
        self._mind_red_line(choice)

    def revise(self, night: Night, task_id: str, text: str, onto: str | None = None) -> None:
        task = night.tasks.get(task_id)
        if task and checked_text(text) in _unheard(task):
            # The same command again, as after a kill.
            self._changed[night.id] = night
        else:
            self._submit(night, [Revised(task=task_id, text=checked_text(text), onto=onto)])
        task = night.tasks[task_id]
        if task.state in FINISHED:
            self.say(f"Sent {task_id} back{f', onto {onto}' if onto else ''}.")
        else:
            when = {"running": "at its next safe moment", "held": "once its hold is answered"}
            self.say(f"{task_id} hears it {when.get(task.state, 'when it starts')}.")
        if stale := [task.id for task in night.dependants(task_id) if task.start]:
            self.say(f"Now stale, since they build on it: {', '.join(stale)}.")

    def correct(self, night: Night, act: Corrected) -> None:
        refuse_secrets(confirmed_mandate(self.home, night), (*(act.setup or ()), *(act.done_when or ())))
        self._submit(night, [act])
        self.say(f"Corrected {act.task}, for this night.")

    def finish(self, resume: bool) -> None:
        """A night that cannot go on keeps none of the others back."""
        stuck = []
        for night in self._changed.values():
            if not resume and not is_running(self.home, night.id):
                self.say(f"Saved. To send the work on: {offers.resume(night)}")
                continue
            try:
                if resume:
                    resume_detached(self.home, night.id)
                self.say(f"Night {night.id} goes on. Look in with: surrogate status --night {night.id}")
            except SurrogateError as error:
                stuck.append(
                    f"{error}\nWhat you decided is saved. Mend that, then run: {offers.resume(night)}"
                )
        if stuck:
            raise SurrogateError("\n".join(stuck))

    def _submit(self, night: Night, acts: Sequence[UserAct]) -> None:
        for act in acts:
            _check(night, act)
        submit(self.home, night.id, acts)
        if not all(isinstance(act, Confirmed) for act in acts):
            self._changed[night.id] = night

    def _mind_red_line(self, choice: Choice) -> None:
        task = choice.night.tasks[choice.decision.task]
        if line := _line_asked_for(choice.decision, choice.answer, task.spec):
            self.say(f"Your answer is logged, but the surrogate never crosses a red line ({line}).")
            if command := offers.by_hand(choice.night, task, line):
                self.say(f"To do it yourself, start with: {command}")


def _unheard(task: Task) -> list[Decision | str]:
    """What its worker will be told with no further act of the user's."""
    if task.state == "running":
        return task.news[task.news_told :]
    return task.news if task.state in ("waiting", "held") else []


def _line_asked_for(decision: Decision, answer: Answer, task: TaskSpec) -> str | None:
    """An option was screened when it was ruled on. The user's own words are screened now."""
    if offers.option_numbers(decision.question.options, answer):
        return offers.struck_line(decision, answer)
    asked = decision.question.text if decision.kind == "question" else ""
    struck = strikes(Question(text=asked, options=(spoken(answer),)), task)
    return struck[0].line if struck else None if says_no(spoken(answer)) else offers.held_line(decision)
