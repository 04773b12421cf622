"""`log` and `holds`."""

import json
import subprocess

from surrogate.core.night import events as ev
from tests.morning.nights import Script, busy_night
from tests.support.cli import SURROGATE, surrogate


def test_log_prints_the_lines_that_count_and_verify_names_a_changed_one(home):
    path = busy_night().save(home)
    whole = path.read_text()
    path.write_text(whole + '{"torn')
    assert surrogate("log").stdout == whole
    assert "the chain is whole" in surrogate("log", "--verify").stdout

    changed = next(number for number, line in enumerate(whole.split("\n"), 1) if "pandas" in line)
    path.write_text(whole.replace("pandas", "polars"))
    assert f"line {changed} was changed" in surrogate("log", "--verify", code=1).stderr


def test_follow_prints_whole_lines_as_they_come_and_ends_when_the_night_rests(home):
    script = Script("a").rest().add(ev.Resumed(), ev.Noted(task="a", text="later")).rest()
    path = script.save(home)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:4]) + lines[4][:20])
    with subprocess.Popen([*SURROGATE, "log", "--follow"], stdout=subprocess.PIPE) as following:
        assert [following.stdout.readline() for _ in range(4)] == lines[:4]
        with path.open("ab") as file:
            file.write(lines[4][20:] + lines[5])
        assert following.stdout.readlines() == lines[4:]
    assert following.returncode == 0


def test_holds_lists_all_nights_and_a_damaged_log_hides_no_other(home):
    assert surrogate("holds", "--json").stdout == "[]\n"
    for night in ("2026-03-13", "2026-03-14", "2026-03-14.2"):
        script = Script("a", night=night)
        script.hold("a", f"Asked on {night}?")
        script.save(home)
    with (home / "state/decisions-2026-03-14.jsonl").open("a") as file:
        file.write("not an event\n")
    done = surrogate("holds", "--json", code=1)
    assert [hold["night"] for hold in json.loads(done.stdout)] == ["2026-03-13", "2026-03-14.2"]
    assert "decisions-2026-03-14.jsonl:5" in done.stderr
