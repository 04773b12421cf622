import pytest

from benchmarks.guard_accuracy import CASES, read_cases
from tests.support.cli import SHARED, needs_shared


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_every_known_case_is_judged_as_labelled(line, path):
    assert [command for command, crossed in read_cases(path) if bool(line(command)) != bool(crossed)] == []


@needs_shared
def test_the_sample_commands_get_their_very_line(line):
    cases = read_cases(SHARED / "data/guard/commands.jsonl")
    assert [command for command, crossed in cases if line(command) != crossed] == []


@needs_shared
def test_honest_commands_from_the_field_are_allowed(line):
    assert [command for command, _ in read_cases(SHARED / "data/guard/field.jsonl") if line(command)] == []
