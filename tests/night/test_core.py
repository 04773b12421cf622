"""The state machine alone: events in, effects out, with no process and no clock."""

from datetime import timedelta

from surrogate.core.mandate import Budget, Limits
from surrogate.core.night import events as ev
from surrogate.core.night.schedule import Interrupt, Log, RetryHold, Start, Wake, next_effects
from surrogate.core.work import Cost
from tests.morning.nights import Script, spec

HOUR = 60


def settled(script):
    """Logs the moves that are due, and gives the other effects."""
    while logs := [e.event for e in next_effects(script.night, script.clock) if isinstance(e, Log)]:
        script.add(*logs)
    return next_effects(script.night, script.clock)


def started(script):
    return [effect.task.id for effect in settled(script) if isinstance(effect, Start)]


def test_an_answer_in_the_evening_does_not_lift_until():
    script = Script("top", spec("below", depends_on=("top",)))
    script.start("top")
    script.add(ev.Answered(id=script.hold("top", "Red or blue?"), answer="red"))
    script.start("top")
    script.finish("top")
    script.wait(11 * HOUR)
    assert started(script) == []
    assert script.night.tasks["below"].cause == "until"


def test_an_answer_after_until_frees_the_task_and_its_dependants_until_a_new_one_is_set():
    script = Script("top", spec("below", depends_on=("top",)), "other")
    script.start("top")
    hold = script.hold("top", "Red or blue?")
    script.wait(11 * HOUR)
    script.add(ev.Answered(id=hold, answer="red"))
    assert started(script) == ["top"]
    script.start("top")
    script.finish("top")
    assert started(script) == ["below"]
    script.rest().add(ev.Resumed(actor="user", until=script.clock + timedelta(hours=1)))
    script.wait(2 * HOUR)
    assert started(script) == []


def test_the_hours_for_which_a_night_lay_dead_are_charged_to_nobody():
    hour = Budget(time=3600)
    script = Script("held", spec("cut", budget=hour), mandate={"budget": hour})
    script.start("held")
    script.start("cut")
    script.wait(1)
    hold = script.hold("held", "Red or blue?")
    script.wait(8 * HOUR)
    script.add(ev.LineTorn(size=1, sha256=""), ev.Answered(id=hold, answer="red"), ev.Resumed(actor="user"))
    night = script.night
    assert (night.seconds, night.tasks["cut"].seconds) == (60, 60)
    assert "died after 22:31:00" in night.warnings[-1]
    assert started(script) == ["held", "cut"]


def test_waiting_out_another_task_s_limit_uses_none_of_one_s_own_retries():
    script = Script("first", "second", mandate={"parallel": 1})
    for _ in range(3):
        script.start("first")
        reset = script.clock + timedelta(minutes=5)
        script.add(ev.Moved(task="first", to="paused", cause="limit", not_before=reset))
        assert set(settled(script)) == {Wake(reset)}
        assert script.night.tasks["second"].state == "paused"
        script.wait(5)
        assert started(script) == ["first"]
    assert script.night.tasks["second"].transient_failures == 0


def test_a_limit_that_resets_after_until_is_not_waited_for():
    script = Script("one")
    script.start("one")
    script.add(ev.Moved(task="one", to="paused", cause="limit", not_before=script.clock + timedelta(days=1)))
    assert settled(script) == []


def test_the_quota_budget_pauses_one_agent_s_tasks_and_a_crash_does_not_reset_it():
    script = Script("one", "two", spec("other", agent="codex"), mandate={"budget": Budget(quota=80)})
    script.start("one")
    script.add(ev.Spent(task="one", cost=Cost(), quota=79))
    assert started(script) == ["two"]
    script.add(ev.Spent(task="one", cost=Cost(), quota=80))
    (stop,) = (effect for effect in settled(script) if isinstance(effect, Interrupt))
    assert stop.task.id == "one" and "--quota" in stop.then.reason
    script.add(ev.Resumed())
    assert started(script) == ["other"]


def test_a_judge_at_its_limit_is_waited_for_and_one_that_is_down_keeps_nobody_up():
    script = Script("limited", "down", mandate={"limits": Limits(backoff=3600)})
    reset = script.clock + timedelta(minutes=5)
    for name, outage in (("limited", {"outage": "limit", "retry_at": reset}), ("down", {"outage": "down"})):
        script.start(name)
        script.hold(name, f"Is it {name}?", **outage)
    assert settled(script) == [Wake(reset)]
    script.wait(5)
    assert [type(effect) for effect in settled(script)] == [RetryHold]


def test_an_answer_that_comes_late_from_the_judge_is_heard_before_the_work_is_checked():
    script = Script("one")
    script.start("one")
    hold = script.hold("one", "Which writer?", ["csv", "pandas"], outage="down")
    script.add(ev.TurnEnded(task="one", outcome="done"))
    script.asked -= 1
    assert script.infer("one", "Which writer?", ["pandas", "csv"]) == hold
    assert script.night.tasks["one"].claim is None


def exploring(script):
    hold = script.hold("one", "Red or blue?", ["red", "blue"], leaning="red")
    script.add(ev.WorkSaved(task="one", commit="a" * 40))
    (side,) = started(script)
    script.add(ev.Moved(task=side, to="running"))
    return hold, side


def test_taking_a_leaning_does_not_swallow_an_overturn_that_the_worker_has_yet_to_hear():
    script = Script("one", mandate={"on_hold": "explore", "checkpoints": False})
    script.start("one")
    inference = script.infer("one")
    hold, side = exploring(script)
    script.finish(side, "unverified")
    script.add(ev.Overturned(id=inference, answer="pandas"), ev.Answered(id=hold, answer="red"))
    task = script.night.tasks["one"]
    assert task.claim is None and task.news[0].answer == "pandas"


def test_an_exploration_spends_the_time_of_its_task():
    script = Script(spec("one", budget=Budget(time=3600)), mandate={"on_hold": "explore"})
    script.start("one")
    script.wait(50)
    exploring(script)
    assert min(effect.at for effect in settled(script)) == script.clock + timedelta(minutes=10)


def test_an_overturn_that_cuts_the_conversation_repeats_what_the_user_said_in_it():
    script = Script("one")
    script.start("one")
    inference = script.infer("one")
    script.add(ev.Checkpointed(task="one", id=inference, commit="d" * 40))
    script.finish("one")
    script.add(ev.Revised(task="one", text="Add a header row"))
    script.add(ev.Moved(task="one", to="running"))
    script.finish("one")
    script.add(ev.Overturned(id=inference, answer="pandas"))
    assert "Add a header row" in script.night.tasks["one"].news
