"""A night of the pure core, in which workers, the user, the clock and crashes all act at random."""

import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import get_args

from surrogate.core.mandate import Trigger
from surrogate.core.night import combining, schedule, triggers
from surrogate.core.night import events as ev
from surrogate.core.night.fold import apply
from surrogate.core.night.moves import FINISHED, after_failure, moved
from surrogate.core.night.user_acts import refusal
from surrogate.core.question import Question, Ruling
from surrogate.core.work import FileChange, UnaskedDecision
from tests.morning.nights import Script, spec

COLOURS = ("red", "blue")
STEPS = ("infer", "hold", "finish", "finish", "finish", "limit", "transient", "error", "outside")
# A hold that one of these closes has no answer, and is marked void.
VOIDING = (ev.Overturned, ev.Dropped, ev.Corrected)


class Simulation:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        tasks = []
        for place, name in enumerate("abcde"):
            above = tuple(dice.sample("abcde"[:place], min(place, dice.randrange(3))))
            when = f'tasks.{above[0]}.state == "done"' if above and dice.random() < 0.2 else None
            trigger, exclusive = dice.choice(get_args(Trigger)), dice.choice([(), (), ("db",)])
            tasks.append(spec(name, depends_on=above, trigger=trigger, exclusive=exclusive, when=when))
        keys = {"on_hold": "explore", "parallel": dice.randint(1, 3), "combine": dice.random() < 0.5}
        script = Script(*tasks, mandate=keys)
        self.night, self.clock = script.night, script.clock
        self.ruled, self.answered, self.kinds = set(), set(), Counter()

    def add(self, task, *events):
        for event in events:
            event = replace(event, task=task.id if task else event.task, seq=self.night.last_seq + 1)
            open_before = self.night.all_holds()
            if isinstance(event, ev.Answered):
                self.answered |= {hold.id for hold in self.night.held_with(event.id)}
            elif isinstance(event, ev.Overturned):
                self.answered.add(event.id)
            elif isinstance(event, ev.Ruled) and not task.is_side:
                self.ruled.add(event.id)
            apply(self.night, replace(event, at=self.clock))
            self.kinds[event.type] += 1
            for hold in open_before:
                if hold.id not in self.night.tasks[hold.task].holds:
                    voided = hold.void and isinstance(event, VOIDING) and event.task == hold.task
                    assert voided or hold.id in self.answered, f"{event} closed {hold.id} with no answer"

    def running(self):
        return [task for task in self.night.all_tasks() if task.state == "running"]

    def coordinate(self):
        """Does what is due. Gives the time to wake at, if any."""
        for _ in range(100):
            effects = schedule.next_effects(self.night, self.clock, {t.spec.id for t in self.running()})
            if all(isinstance(effect, schedule.Wake) for effect in effects):
                return min((effect.at for effect in effects), default=None)
            for effect in effects:
                self.carry_out(effect)
        raise AssertionError(f"it spins on {effects}")

    def carry_out(self, effect):
        match effect:
            case schedule.Log(event):
                self.add(None, event)
            case schedule.Start(task):
                owner = self.night.tasks[task.spec.id]
                assert not task.holds and not owner.rewind
                assert self.clock < self.night.until or owner.released_at
                self.add(task, moved("start"))
                # One that was skipped or changed nothing may be cleaned, then wanted. Its tree is made again.
                was_skipped = "skipped" in (state for _, state in task.timeline)
                if task.start is None or (task.cleaned and (was_skipped or not task.changes)):
                    self.add(task, ev.TreeRequested(worktree="tree", branch=task.id), ev.TreeReady(start="s"))
                assert not owner.cleaned, f"{task.id} runs in a tree that was cleaned"
            case schedule.Interrupt(task, then):
                self.park(task, then)
            case schedule.Restore(task):
                self.add(task, ev.Rewound(commit=task.rewind.to))
            case schedule.Combine(key, tasks):
                unfitted = [t for t in tasks[1:] if not combining.fitted(self.night, t)]
                misfits = tuple(ev.Misfit(task=t.id, kind="conflict", why="") for t in unfitted[:1])
                tried = tuple(combining.version(self.night, task) for task in tasks)
                self.add(None, ev.Combined(key=key, project="", tried=tried, commit="all", misfits=misfits))

    def park(self, task, move):
        changes = (FileChange("file", "added", 1, 0),)
        self.add(task, ev.WorkSaved(commit=f"c{self.night.last_seq}", changes=changes))
        self.add(task, moved("hold") if task.holds else move)

    def rule(self, task, tier, kind="question"):
        name = f"q{self.night.rulings_made}"
        twins = [h for h in self.night.all_holds() if h.kind == kind == "question" and h.task != task.spec.id]
        twin = twins[0] if tier == "hold" and twins and self.dice.random() < 0.3 else None
        ruling = Ruling(tier=tier, reason="", same_as=twin and (twin.ruling.same_as or twin.id))
        ruling = replace(ruling, **{"leaning" if tier == "hold" else "answer": "red"})
        event = ev.Ruled(id=name, question=Question(text=name, options=COLOURS), ruling=ruling, kind=kind)
        if kind == "decision":
            unasked = UnaskedDecision(question=name, chosen="red", options=COLOURS, file="file", quote="x")
            event = replace(event, unasked=unasked)
        self.add(task, event)
        if kind == "question" and self.dice.random() < 0.7:
            self.add(task, ev.Checkpointed(id=name, commit=name))

    def work(self, task, step):
        if task.claim:
            assert not task.news, "work counts as done though its worker has yet to hear the user"
            if step in ("infer", "hold") and not task.is_side:
                self.rule(
                    task, step, self.dice.choice(["decision", "check" if step == "hold" else "decision"])
                )
            self.park(task, moved("unverified" if task.explores else "done"))
        elif task.holds:
            self.park(task, moved("hold"))
        elif step == "finish":
            self.add(task, ev.TurnEnded(outcome="done"))
            if not task.claim:
                self.park(task, moved("again"))
        elif step in ("infer", "hold"):
            self.rule(task, step)
        elif step == "outside":
            self.park(task, moved("outside"))
        else:
            self.park(task, after_failure(task, step, "", self.night.mandate.limits, self.clock))

    def any_act(self):
        night, dice = self.night, self.dice
        decisions = [*night.all_holds() * 3, *night.decisions.values()]
        if decisions and dice.random() < 0.6:
            decision, answer = dice.choice(decisions), dice.choice([*COLOURS, "accept"])
            on = {"id": decision.id, "task": decision.task}
            return dice.choice(
                [ev.Answered(**on, answer=answer), ev.Overturned(**on, answer=answer)] * 2
                + [ev.Confirmed(**on)]
            )
        name = dice.choice([*night.tasks])
        acts = [
            ev.Revised(task=name, text="again"),
            ev.Dropped(task=name),
            ev.Corrected(task=name, done_when=("true",)),
            ev.Cleaned(task=name),
            ev.TaskAdded(spec=spec(dice.choice("fg")), base="b", like="a"),
        ]
        taken = ev.Taken(task=name, branch="morning", commit="c")
        return dice.choice(acts + [taken] * combining.has_work_to_take(night.tasks[name]))

    def submit(self, act):
        """As the coordinator does it: whatever works in a tree that the act changes is stopped first."""
        night = self.night
        if refusal(night, act):
            return
        touched = {act.task} if isinstance(act, VOIDING) else set()
        if isinstance(act, ev.Answered):
            touched = {hold.task for hold in night.held_with(act.id) if hold.id in night.explorations}
        elif isinstance(act, ev.Revised) and night.tasks[act.task].claim:
            touched = {act.task}
        for task in night.all_tasks():
            if task.spec.id in touched and task.state == "running":
                self.park(task, moved("again"))
            if task.spec.id in touched and task.is_side and task.state == "waiting":
                self.add(task, moved("stop"))
        if not refusal(night, act):
            self.add(None, replace(act, actor="user"))

    def step(self, *, disturbed):
        """False once the night is at rest."""
        wake, running, roll = self.coordinate(), self.running(), self.dice.random()
        assert len(running) <= self.night.mandate.parallel
        assert len({task.spec.id for task in running}) == len(running)
        assert sum("db" in task.spec.exclusive for task in running) <= 1
        assert wake is None or wake > self.clock
        if disturbed and roll < 0.3:
            self.submit(self.any_act())
        elif disturbed and roll < 0.38:
            self.add(None, self.dice.choice([ev.Resumed(), ev.Resumed(actor="user"), ev.StopRequested()]))
        elif disturbed and roll < 0.4:
            seconds = self.dice.choice([-3600, 3600])
            self.add(None, ev.SetupChanged(task="a", stage="none"))
            counted, self.clock = self.night.seconds, self.clock + timedelta(seconds=seconds)
            self.add(None, ev.TimeSkipped(seconds=seconds))
            assert self.night.seconds == counted
        elif running:
            self.clock += timedelta(minutes=self.dice.choice([1, 1, 1, 45]))
            self.work(self.dice.choice(running), self.dice.choice(STEPS) if disturbed else "finish")
        else:
            self.clock = wake or self.clock
            return wake is not None
        return True

    def come_to_rest(self):
        assert not all(self.step(disturbed=False) for _ in range(1000)), "the night never rests"
        night = self.night
        for task in night.tasks.values():
            assert not task.rewind and (task.state == "held") == bool(task.holds), task.id
            assert task.state != "waiting" or triggers.trigger_met(night, task) is None, task.id
        listed = Counter(decision.id for task in night.tasks.values() for decision in task.decisions)
        assert self.ruled <= set(listed), "a ruling was lost"
        assert listed == Counter(night.decisions.keys()), "a ruling was doubled"
        for decision in night.decisions.values():
            is_open = decision.id in night.tasks[decision.task].holds
            assert (decision.user_answer is not None) == (decision.id in self.answered), decision.id
            assert is_open == (decision.answer is None and not decision.void), decision.id

    def take_the_way_out(self):
        """Answering the holds and resuming must be enough to finish every task."""
        for _ in range(20):
            for hold in self.night.all_holds():
                self.submit(ev.Answered(id=hold.id, task=hold.task, answer="red"))
            self.add(None, ev.Resumed(actor="user", until=self.clock + timedelta(days=9)))
            self.come_to_rest()
            if all(task.state in FINISHED for task in self.night.tasks.values()):
                return
        raise AssertionError(f"no way out of { {t.id: t.state for t in self.night.tasks.values()} }")


def run_sequence(seed):
    """Gives how many events of each type it had."""
    simulation = Simulation(seed)
    try:
        for _ in range(80):
            simulation.step(disturbed=True)
        simulation.come_to_rest()
        simulation.take_the_way_out()
    except Exception as error:
        error.add_note(f"in the sequence with seed {seed}")
        raise
    return simulation.kinds
