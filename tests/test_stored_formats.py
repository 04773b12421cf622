"""state/ holds a home for each format that users may have stored. Every release must open them all."""

import shutil

import pytest

from surrogate import load_mandate, read_night
from surrogate.core.night.events import FORMAT_VERSION
from tests.support.cli import ROOT, surrogate, surrogate_json
from tests.support.nights import states


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_home_opens_whole(version, home):
    shutil.copytree(ROOT / f"state/v{version}", home)
    surrogate("log", "--verify")
    night = surrogate_json("report", "--format", "json")
    assert states(night) == {"csv-export": "done", "overdue": "done", "late-fee": "done"}
    assert sorted(d["basis"] for d in night["decisions"]) == ["grant:1", "preference:pass-the-clock-in"]
    assert [action["line"] for action in night["blocked"]] == ["push"]
    assert load_mandate(next(home.glob("state/mandate-*.yaml"))) == read_night().mandate
    assert [(e["id"], e["suspended"]) for e in surrogate_json("prefs", "list", "--json")] == [
        ("pass-the-clock-in", True)
    ]
