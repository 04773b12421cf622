"""The four functions of `import surrogate`, as a program calls them."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

import surrogate
from surrogate.coordinator.control import submit_async
from surrogate.core.errors import ActRefused
from surrogate.core.night.events import Answered
from surrogate.store.home import Home
from surrogate.store.log import Follower
from tests.morning.nights import Script


@pytest.fixture
def given(project):
    Path("mandate.yaml").write_text(
        f"judge: none\ngrants: [{{point: naming, answer: snake}}]\ntasks: [{{project: {project}, goal: Go}}]"
    )
    return surrogate.load_mandate("mandate.yaml"), surrogate.load_library()


def test_they_work_inside_a_running_loop_and_give_the_exported_types(given, home):
    Script("badge").save(home)

    async def program():
        ruling = surrogate.rule(*given, "Which name?", ["snake", "camel"], point="naming")
        return (
            surrogate.load_mandate("mandate.yaml"),
            surrogate.load_library(),
            ruling,
            surrogate.read_night(),
        )

    results = asyncio.run(program())
    assert list(map(type, results)) == [
        surrogate.Mandate,
        surrogate.Library,
        surrogate.Ruling,
        surrogate.Night,
    ]
    assert results[2].answer == "snake"


@pytest.mark.parametrize(
    ("named", "call"),
    [
        ("task", lambda given: surrogate.rule(*given, "Which?", task="nope")),
        ("options", lambda given: surrogate.rule(*given, "Which?", "ab")),
        ("options", lambda given: surrogate.rule(*given, "Which?", [1, 2])),
        ("question", lambda given: surrogate.rule(*given, " ")),
        ("mandate", lambda given: surrogate.rule("mandate.yaml", given[1], "Which?")),
        ("library", lambda given: surrogate.rule(given[0], None, "Which?")),
        ("path", lambda given: surrogate.load_mandate(None)),
        ("path", lambda given: surrogate.load_library(3)),
        ("night", lambda given: surrogate.read_night(3)),
        ("home", lambda given: surrogate.read_night(home=3)),
    ],
)
def test_a_bad_argument_is_named(given, named, call):
    with pytest.raises(surrogate.BadInput, match=f"`{named}` cannot be"):
        call(given)


def test_of_two_answers_awaited_at_once_one_is_logged_and_a_follower_sees_it(home, capsys):
    script = Script("badge")
    script.start("badge")
    hold = script.hold("badge", "Which colour?", ["red", "blue"])
    follower = Follower(script.rest().save(home))
    follower.catch_up()

    async def both():
        acts = ([Answered(id=hold, answer=colour)] for colour in ("red", "blue"))
        return await asyncio.gather(
            *(submit_async(Home(home), script.id, act) for act in acts), return_exceptions=True
        )

    assert {type(result) for result in asyncio.run(both())} == {type(None), ActRefused}
    assert [event.type for event in follower.news()] == ["answered"]
    assert not follower.night.all_holds() and capsys.readouterr() == ("", "")


def test_a_real_night_loads_nothing_of_the_demo():
    code = "import sys, surrogate.cli.commands.resume; print([m for m in sys.modules if '.demo' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
