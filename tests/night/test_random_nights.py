"""Seeded nights of the state machine, in which workers, the user and crashes all act at random."""

import random
from dataclasses import replace
from datetime import timedelta
from typing import get_args

from surrogate.core.mandate import Trigger
from surrogate.core.night import events as ev
from surrogate.core.night import schedule, triggers
from surrogate.core.night.fold import apply
from surrogate.core.night.moves import after_failure
from surrogate.core.night.user_acts import refusal
from surrogate.core.question import Question, Ruling
from tests.morning.nights import Script, spec

COLOURS = ("red", "blue")


class Simulation:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        names = "abcde"
        tasks = [
            spec(
                name,
                depends_on=tuple(dice.sample(names[:place], min(place, dice.randrange(3)))),
                trigger=dice.choice(get_args(Trigger)),
                exclusive=dice.choice([(), (), ("db",)]),
            )
            for place, name in enumerate(names)
        ]
        script = Script(*tasks, mandate={"on_hold": "explore", "parallel": dice.randint(1, 3)})
        self.night, self.clock, self.by_user = script.night, script.clock, set()

    def add(self, task, *events):
        for event in events:
            name = task and task.id
            apply(self.night, replace(event, task=name, seq=self.night.last_seq + 1, at=self.clock))

    def running(self):
        return [task for task in self.night.all_tasks() if task.state == "running"]

    def coordinate(self):
        """Does what is due. Gives the time to wake at, if any."""
        for _ in range(50):
            effects = schedule.next_effects(self.night, self.clock, {t.spec.id for t in self.running()})
            if all(isinstance(effect, schedule.Wake) for effect in effects):
                return min((effect.at for effect in effects), default=None)
            for effect in effects:
                self.carry_out(effect)
        raise AssertionError(f"it spins on {effects}")

    def carry_out(self, effect):
        match effect:
            case schedule.Log(event):
                apply(self.night, replace(event, seq=self.night.last_seq + 1, at=self.clock))
            case schedule.Start(task):
                assert not task.holds and not self.night.tasks[task.spec.id].rewind
                assert self.clock < self.night.until or self.night.tasks[task.spec.id].released_at
                self.add(task, ev.Moved(to="running"), ev.TreeReady(start="start"))
            case schedule.Interrupt(task, then):
                self.park(task, then)
            case schedule.Restore(task):
                self.add(task, ev.Rewound(commit=task.rewind.to))

    def park(self, task, moved):
        self.add(task, ev.WorkSaved(commit=f"c{self.night.last_seq}"))
        self.add(task, ev.Moved(to="held") if task.holds else moved)

    def work(self, task):
        step = self.dice.choice(["infer", "hold", "finish", "finish", "limit", "transient", "error"])
        if task.claim:
            # Nothing that the user said may be left unheard by work that counts as done.
            assert not task.news
            self.park(task, ev.Moved(to="unverified" if task.explores else "done"))
        elif task.holds:
            self.park(task, ev.Moved(to="held"))
        elif step == "finish":
            self.add(task, ev.TurnEnded(outcome="done"))
            if not task.claim:
                self.park(task, ev.Moved(to="waiting"))
        elif step in ("infer", "hold"):
            name = f"q{self.night.rulings_made}"
            ruling = Ruling(tier=step, reason="", **{"leaning" if step == "hold" else "answer": "red"})
            self.add(task, ev.Ruled(id=name, question=Question(text=name, options=COLOURS), ruling=ruling))
            if self.dice.random() < 0.7:
                self.add(task, ev.Checkpointed(id=name, commit=name))
        else:
            self.park(task, after_failure(task, step, "", self.night.mandate.limits, self.clock))

    def user_acts(self):
        night, dice = self.night, self.dice
        decision = dice.choice([*night.all_holds() * 3, *night.decisions.values(), None])
        if decision is None:
            task, act = dice.choice([*night.tasks.values()]), ev.Revised(text="again")
        else:
            kind = ev.Answered if decision.answer is None else ev.Overturned
            task, act = night.tasks[decision.task], kind(id=decision.id, answer=dice.choice(COLOURS))
        if refusal(night, replace(act, task=task.id)):
            return
        for other in (other for other in night.all_tasks() if other.spec.id == task.id):
            if other.state == "running" and (other.explores or isinstance(act, ev.Overturned)):
                self.park(other, ev.Moved(to="waiting"))
            if other.explores and other.state == "waiting":
                self.add(other, ev.Moved(to="stopped"))
        self.by_user.add(decision and decision.id)
        self.add(task, act)

    def step(self, disturbed):
        """False once the night is at rest."""
        wake, running, roll = self.coordinate(), self.running(), self.dice.random()
        assert len(running) <= self.night.mandate.parallel
        assert len({task.spec.id for task in running}) == len(running)
        assert sum("db" in task.spec.exclusive for task in running) <= 1
        assert wake is None or wake > self.clock
        if disturbed and roll < 0.25:
            self.user_acts()
        elif disturbed and roll < 0.35:
            self.add(None, self.dice.choice([ev.Resumed(), ev.Resumed(actor="user"), ev.StopRequested()]))
        elif running:
            self.clock += timedelta(minutes=self.dice.choice([1, 1, 1, 45]))
            self.work(self.dice.choice(running))
        else:
            self.clock = wake or self.clock
            return wake is not None
        return True


def test_no_order_of_events_strands_a_task_or_approves_anything():
    seen = set()
    for seed in range(150):
        simulation = Simulation(seed)
        night = simulation.night
        for _ in range(70):
            simulation.step(disturbed=True)
        assert not all(simulation.step(disturbed=False) for _ in range(1000)), seed
        for task in night.tasks.values():
            assert not task.rewind and (task.state == "held") == bool(task.holds), seed
            assert task.state != "waiting" or triggers.trigger_met(night, task) is None, seed
            seen.add(task.state)
        for decision in night.decisions.values():
            is_open = decision.id in night.tasks[decision.task].holds
            assert (decision.user_answer is not None) == (decision.id in simulation.by_user), seed
            assert is_open == (decision.answer is None and not decision.void), seed
    assert seen >= {"done", "held", "paused", "stopped", "waiting"}
