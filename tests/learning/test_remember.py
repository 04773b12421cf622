"""From a hold to a preference and back, on real nights through the command line."""

from tests.support.cli import surrogate, surrogate_json
from tests.support.nights import ASK, run, task


def entries():
    return surrogate_json("prefs", "list", "--json")


def test_a_remembered_answer_is_inferred_on_the_next_night_until_it_is_rolled_back(project, home):
    badge = task(project, "badge", f"{ASK} > colour.txt")
    (hold,) = run(badge)["holds"]
    said = surrogate("answer", hold["id"], "--option", 2, "--remember", "--no-resume").stdout
    (entry,) = entries()
    assert entry["id"] in said and entry["learned"] and entry["project"] == str(project)
    assert not list(home.glob("preferences/*.yaml"))

    night = run(badge)
    (ruling,) = night["decisions"]
    assert (ruling["tier"], ruling["answer"], ruling["basis"]) == (
        "infer",
        "blue",
        f"preference:{entry['id']}",
    )
    assert not night["holds"]

    assert entry["id"] in surrogate("prefs", "rollback").stdout
    assert entries() == [] and len(run(badge)["holds"]) == 1
    steps = surrogate_json("prefs", "history", "--json")
    assert [(step["action"], step["state"]) for step in steps] == [("add", "rolled back"), ("rollback", None)]
