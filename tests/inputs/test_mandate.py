import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surrogate.core.errors import BadInput
from surrogate.core.mandate import Budget, Command, Grant, Limits, Mandate, TaskSpec
from surrogate.core.naming import TASK_ID
from surrogate.store.mandate_file import load_mandate, mandate_text, parse_mandate
from surrogate.store.mandate_keys import MANDATE_KEYS, TASK_KEYS
from tests.support.cli import ROOT

TASK = "tasks:\n  - project: shop\n    goal: Add CSV export\n"
MANUAL = (ROOT / "docs/mandate.md").read_text("utf-8")
EXAMPLE = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_only_project_and_goal_are_needed(saved, tmp_path):
    task = TaskSpec(id="add-csv-export", project=str(tmp_path / "plans/shop"), goal="Add CSV export")
    assert load_mandate(saved(TASK, "plans/tonight.yaml")) == Mandate(tasks=(task,))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("python -u agent.py out.py", "python -u {plans}/agent.py out.py"),
        ("./agent.py", "{plans}/agent.py"),
        ("sh ~/agent.sh", "sh {user}/agent.sh"),
        ("python both.py", "python both.py"),
        ("touch tonight.yaml", "touch tonight.yaml"),
    ],
)
def test_a_script_is_found_beside_the_mandate_unless_the_project_has_it(saved, tmp_path, written, meant):
    for name in ("agent.py", "out.py", "both.py", "shop/both.py"):
        saved("", f"plans/{name}")
    text = f"judge: {{command: python both.py}}\n{TASK}    agent: {{command: {written}}}\n"
    mandate = load_mandate(saved(text, "plans/tonight.yaml"))
    assert " ".join(mandate.tasks[0].agent.command) == meant.format(
        plans=tmp_path / "plans", user=Path.home()
    )
    assert mandate.judge.command == ("python", str(tmp_path / "plans/both.py"))


def test_every_field_can_be_written_and_is_in_the_manual():
    assert set(MANDATE_KEYS) == {field.name for field in fields(Mandate)}
    assert set(TASK_KEYS) == {field.name for field in fields(TaskSpec)}
    for field in (field for kind in (Mandate, TaskSpec, Grant, Budget, Limits) for field in fields(kind)):
        assert re.search(rf"`(\w+\.)?{field.name}`", MANUAL), field.name


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: f"# Tonight\n---\n{text}---\n",
        lambda text: text.replace("tasks:", "Tasks:").replace("point: dependency", "POINT: Dependency"),
        lambda text: mandate_text(parse_mandate(text, Path("m.yaml"))[0]),
    ],
)
def test_the_manuals_example_however_it_is_saved(saved, resave):
    clean = load_mandate(saved(EXAMPLE))
    assert clean.tasks[0].project == str(Path.home() / "code/shop")
    assert load_mandate(saved(resave(EXAMPLE))) == clean


def test_yaml_traps_mean_what_was_typed(saved):
    mandate = load_mandate(
        saved(
            "until: 7:00\nsandbox: off\nprotect: [*.lock, ./docs]\nlimits: {silence: 15m, backoff: 0.5}\n"
            "budget: {usd: $7.50, tokens: 30M, quota: 80%}\njudge: {command: llm -m 'my model'}\n"
            "grants: [{about: cache it, answer: no}, {about: version, answer: 1.10}]\n"
            + TASK
            + "    scope: **/*.py\n    done_when: true\n    env: {PORT: 0800, DEBUG: yes, EMPTY: }\n"
            "  - {project: shop, goal: 2026, agent: orca, on: build-box, base: 1234e56}\n"
            "  - {project: shop, goal: Sleep, agent: {command: [sleep, 010]}}\n"
        )
    )
    first, second, third = mandate.tasks
    assert (mandate.until, mandate.sandbox, mandate.protect) == ("7:00", False, ("*.lock", "/docs"))
    assert mandate.limits == Limits(silence=900, backoff=0.5)
    assert mandate.budget == Budget(usd=7.5, tokens=30_000_000, quota=80)
    assert mandate.judge == Command(command=("llm", "-m", "my model"))
    assert [grant.answer for grant in mandate.grants] == ["no", "1.10"]
    assert (first.scope, first.done_when) == (("**/*.py",), ("true",))
    assert first.env == {"PORT": "0800", "DEBUG": "yes", "EMPTY": ""}
    assert (second.goal, second.on, second.base) == ("2026", "build-box", "1234e56")
    assert third.agent == Command(command=("sleep", "010"))
    assert load_mandate(saved(mandate_text(mandate))) == mandate


def test_anchors_share_settings(saved):
    text = "tasks:\n- &a {project: shop, goal: One, setup: [make]}\n- {<<: *a, goal: Two}\n"
    tasks = load_mandate(saved(text)).tasks
    assert [(task.id, task.setup) for task in tasks] == [("one", ("make",)), ("two", ("make",))]


def test_ids_made_from_goals_are_valid_and_distinct(saved):
    goals = [
        "Café menu",
        "Café menu",
        "给发票页加导出",
        "修复登录",
        "给发票页加 CSV",
        "!!!",
        "very " * 40,
        "x" * 99,
    ]
    tasks = [{"project": ".", "goal": goal} for goal in goals] + [
        {"id": "cafe-menu", "project": ".", "goal": "😀"}
    ]
    mandate = load_mandate(saved(json.dumps({"tasks": tasks})))
    ids = [task.id for task in mandate.tasks]
    assert len(set(ids)) == len(ids) and all(map(TASK_ID.fullmatch, ids))
    assert ids[:2] == ["cafe-menu-2", "cafe-menu-3"]
    assert mandate.tasks[-1].goal == "😀"


@pytest.mark.parametrize(
    ("more", "line", "message"),
    [
        ("paralel: 2", 4, "did you mean `parallel`"),
        ("    done-when: x", 4, "did you mean `done_when`"),
        ("    goal: Again", 4, "twice, first on line 3"),
        ("    Goal: Again", 4, "twice"),
        ("    id: CSV Export", 4, "such as `csv-export`"),
        ("    id: a\n  - {id: a, project: x, goal: y}", 5, "duplicate task id"),
        ("  - goal: No project", 4, "`project` is missing"),
        ("  - just words", 4, "takes keys and values"),
        ("    depends_on: [add-csv-exprot]", 4, "did you mean `add-csv-export`"),
        ("    depends_on: b\n  - {id: b, project: x, goal: y, depends_on: add-csv-export}", 4, "cycle"),
        ("    lift: [push]", 4, "delete"),
        ("    on: box", 4, "agent: orca"),
        ("    agent: cluade", 4, "did you mean `claude`"),
        ("    agent: {command: []}", 4, "names no program"),
        ("    done_when: ! grep TODO x", 4, "drops a leading `!`"),
        ("    done_when: [pytest, -q]", 4, "not a command"),
        ("    done_when:\n      pytest\n      ruff check", 4, "joins the lines"),
        ("    done_when:\n      - echo a: b", 5, "quotes"),
        ("    copy: [../.env]", 4, "outside the project"),
        ("    env: [A=1]", 4, "NAME: value"),
        ("protect: a/**, b/**", 4, "not one plain path"),
        ("protect: a/** b/**", 4, "not one plain path"),
        ("protect: [a/**，b/**]", 4, "not one plain path"),
        ("protect: ['src\\db']", 4, "use / between folders"),
        ("protect: [*_test]", 4, "quotes"),
        ("notes: Fix bug #12 first", 4, "from `#12` on"),
        ("notes: 修复 #12的问题", 4, "from `#12` on"),
        ("notes: Keep the #main selector", 4, "from `#main` on"),
        ("notes: Rule: be brief", 4, "colon in it"),
        ("notes：简短\nparallel: 2", 4, "full-width"),
        ("notes: 'open\nparallel: 2", 4, "close the bracket or quote"),
        ("notes: \x1b[1m", 4, "control character"),
        ("\tmodel: x", 4, "not tabs"),
        ("---\nparallel: 2", 5, "second YAML document"),
        ("parallel: 0", 4, "from 1 to 1000"),
        ("sandbox:", 4, "no value"),
        ("sandbox: maybe", 4, "on, off"),
        ("version: 2", 4, "use one of 1"),
        ("until: 7", 4, "bare number"),
        ("budget: 20", 4, "usd: "),
        ("budget: {usd: -1}", 4, "from 0 up"),
        ("budget: {usd: .nan}", 4, "from 0 up"),
        ("budget:\n  usd: 7,50", 5, "number"),
        ("budget: {tokens: 30.000}", 4, "whole number"),
        ("limits: {silence: soon}", 4, "15m"),
        ("infer: [namming]", 4, "did you mean `naming`"),
        ("grants:\n- {point: dependancy, answer: x}", 5, "did you mean `dependency`"),
        ("grants:\n- {answer: x}", 5, "either `point` or `about`"),
        ("grants:\n- {point: docs, answer: x, tasks: [nope]}", 5, "no task"),
        ("grants:\n- {point: docs, answer: yes, briefly}", 5, "with a comma"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(saved, refused, more, line, message):
    path = saved(f"{TASK}{more}\n")
    (problem,) = refused(load_mandate, path)
    assert (problem.file, problem.line) == (str(path), line)
    assert message in str(problem)


def test_all_mistakes_come_at_once_and_no_secret_is_repeated(saved, refused):
    text = f"paralel: 2\npass_env: [KEY=hunter22]\n{TASK}    verify: fast\n    depends_on: nope\n"
    problems = refused(load_mandate, saved(text))
    assert [problem.line for problem in problems] == [1, 2, 6, 7]
    assert "hunter22" not in str(problems)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60))
UNREADABLE = {
    "is empty": "# nothing\n",
    "no task": "tasks: []",
    "binary": b"\x89PNG\r\n\x1a\n\0",
    "UTF-8": TASK.encode("utf-16"),
    "larger than": "#" * 1_000_001,
    "nested more than": "tasks: " + "[" * 100_000,
    "counting aliases": BOMB,
    "longer than 1000": TASK + "protect: '" + "{," * 5000 + "'",
    "comes before": "tasks: &a [*a]",
    "more than 1000 tasks": "tasks: [" + "x, " * 1001 + "]",
}


@pytest.mark.parametrize("message", UNREADABLE)
def test_files_that_are_no_mandate(saved, refused, message):
    (problem,) = refused(load_mandate, saved(UNREADABLE[message]))
    assert message in str(problem) and problem.line


def test_a_mandate_for_deciding_needs_no_tasks(saved, refused):
    path = saved("grants: {point: docs, answer: brief, tasks: later}")
    assert load_mandate(path, need_tasks=False).grants == (
        Grant(point="docs", answer="brief", tasks=("later",)),
    )
    assert "`tasks` is missing" in refused(load_mandate, path)[0].what


WORDS = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1),
    st.text(" a1#:-*,'\"\n[]{}!&?|>%~\\\u00a0\x85", min_size=1),
    st.sampled_from(["no", "null", "1.10", "7:00", "a #1"]),
).filter(str.strip)


@given(WORDS, st.lists(WORDS, max_size=4).map(tuple))
def test_written_mandates_load_back_equal(words, lines):
    agent = Command(command=("run", "", *lines))
    task = TaskSpec(id="0", project="/p", goal=words, env={"A": words, "null": ""}, agent=agent, bugfix=False)
    grants = (Grant(about=words, answer=words),)
    mandate = Mandate(tasks=(task,), notes=words, red_lines=lines, grants=grants, infer=())
    assert parse_mandate(mandate_text(mandate), Path("m.yaml"))[0] == mandate


@given(st.integers(0, len(EXAMPLE)), st.integers(0, 9), st.text(" \n\t:-[]{}*&!#'\"?|>%,<\\a", max_size=4))
def test_a_slip_of_the_hand_never_crashes(at, cut, typed):
    try:
        assert parse_mandate(EXAMPLE[:at] + typed + EXAMPLE[at + cut :], Path("m.yaml"))[0].tasks
    except BadInput as error:
        assert all(problem.line and problem.fix for problem in error.problems)
