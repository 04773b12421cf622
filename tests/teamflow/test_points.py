"""All 14 points, with each condition true and false."""

import pytest

from surrogate.core.rules.catalog import GATES
from tests.teamflow.kit import ARTIFACTS, GATE_PASSED, MODES, STATE, SYNC, Bench, Model

YES_NO = ("Approve", "Revise")
ASKED = {
    "DP-0": ("Confirm the change brief?", ("Confirm", "Adjust")),
    "DP-1": ("需求是否确认？", ("修改", "确认")),
    "DP-2": ("四份规划制品是否通过审查", ("批准", "退回修改")),
    "DP-A": ("Approve the architecture?", YES_NO),
    "DP-3": ("Approve the execution contract?", YES_NO),
    "DP-4": ("Which execution mode?", MODES),
    "DP-5": ("Three fixes failed. Keep debugging?", ("Yes", "Give up")),
    "DP-6": ("Verification failed. What now?", ("Fix it", "Close anyway")),
    "DP-7": ("是否归档", ("确认归档", "调整合并范围")),
    "G4": ("Sync the planning artifacts?", SYNC),
    "G5": ("Sync the results?", SYNC),
    "Code Landing": ("是否把 worktree 的 6 个提交合入主干", ("现在合并", "暂不合并")),
    "S3.5 publish": ("Publish the architecture?", ("Yes", "Not now")),
    "Step 5b E2E": ("测试矩阵有 3 个 E2E 用例，是否执行", ("执行", "跳过")),
}
ALWAYS_HELD = ("DP-A", "DP-5", "DP-6", "DP-7", "G5", "Code Landing", "S3.5 publish")
FOUR = ("1 granted", "2 reviewed", "3 test matrix", "4 in scope")
DP3_DONE = {STATE: GATE_PASSED + "dp_3_result: approved: scope checked\n"}
SKIPPED = {STATE: GATE_PASSED + "test_matrix_skipped: true\ntest_matrix_skip_reason: docs only\n"}
LEGACY = {STATE: "state: bridging\ndp_a_result: approved\n"}
NO_MATRIX = {"test-matrix.md": None}
AS_AT_BEDTIME = {"state": "bridging", "schema_version": "2", "dp_a_result": "approved"}

ANSWERED = [
    ("DP-0", {}, "Confirm", "catalog:DP-0", ("brief",)),
    ("DP-0", {"grants": {"DP-0": "沿用 change-brief 的内容"}}, "Confirm", "grant:4", ("brief",)),
    ("DP-1", {}, "确认", "mandate:requirements", ("in scope",)),
    ("DP-2", {}, "批准", "grant:1", ("granted", "reviewed")),
    ("DP-3", {}, "Approve", "grant:2", FOUR),
    ("DP-3", {"files": SKIPPED | NO_MATRIX}, "Approve", "grant:2", FOUR),
    ("DP-3", {"files": LEGACY | NO_MATRIX}, "Approve", "grant:2", FOUR),
    ("DP-4", {}, "sdd", "mandate:execution_mode", ("mode",)),
    ("DP-4", {"task": {"execution_mode": "inline"}}, "inline", "mandate:execution_mode", ("mode",)),
    ("DP-4", {"task": {"execution_mode": None}, "grants": {"DP-4": "sdd"}}, "sdd", "grant:4", ("mode",)),
    ("G4", {"files": DP3_DONE}, "Commit only", "catalog:G4", ("DP-3 approved",)),
    ("G4", {"files": DP3_DONE, "grants": {"G4": "not now"}}, "Not now", "grant:4", ("DP-3 approved",)),
    ("Step 5b E2E", {}, "执行", "grant:3", ("granted", "objective")),
]
# The point, the condition that fails, how it is made to, and what the reason says.
HELD = [
    ("DP-0", "brief", {"files": {"change-brief.md": None}}, "nothing to inherit"),
    ("DP-0", "brief", {"files": {"change-brief.md": "My own brief"}}, "upstream_source"),
    ("DP-1", "in scope", {"task": {"requirements": None}}, "states no scope"),
    ("DP-1", "in scope", {"model": Model(in_scope=False, beyond_scope=["adds fines"])}, "adds fines"),
    ("DP-1", "in scope", {"files": {"change-brief.md": None, "proposal.md": " "}}, "missing or blank"),
    ("DP-2", "granted", {"grants": {"DP-2": None}}, "does not grant DP-2"),
    ("DP-2", "reviewed", {"model": Model(passed=False)}, "did not confirm"),
    ("DP-2", "reviewed", {"model": Model(concerns=["no task for the limit"])}, "no task for the limit"),
    ("DP-2", "reviewed", {"files": {"specs/renewal/spec.md": None}}, "specs/ is missing"),
    ("DP-2", "reviewed", {"model": None}, "no reviewer"),
    ("DP-3", "1 granted", {"grants": {"DP-3": None}}, "does not grant DP-3"),
    ("DP-3", "1 granted", {"grants": {"DP-3": "hold"}}, "keeps DP-3 for you"),
    ("DP-3", "2 reviewed", {"model": Model(passed=False)}, "did not confirm"),
    ("DP-3", "3 test matrix", {"files": NO_MATRIX}, "test-matrix.md is missing"),
    ("DP-3", "3 test matrix", {"files": {"execution-contract.md": "Do it."}}, "no `## Test Matrix`"),
    ("DP-3", "3 test matrix", {"files": SKIPPED | NO_MATRIX, "at_bedtime": AS_AT_BEDTIME}, "at bedtime"),
    ("DP-3", "3 test matrix", {"files": LEGACY | NO_MATRIX, "at_bedtime": AS_AT_BEDTIME}, "at bedtime"),
    ("DP-3", "3 test matrix", {"files": {STATE: None}, "at_bedtime": AS_AT_BEDTIME}, "yaml is missing"),
    ("DP-3", "4 in scope", {"model": Model(in_scope=False)}, "did not confirm"),
    ("DP-3", "4 in scope", {"task": {"requirements": None}}, "states no scope"),
    ("DP-4", "mode", {"task": {"execution_mode": None}}, "no execution mode"),
    ("DP-4", "mode", {"task": {"execution_mode": "TDD"}}, "names TDD"),
    ("DP-4", "mode", {"grants": {"DP-4": "inline"}}, "inline and sdd"),
    ("DP-4", "mode", {"files": {STATE: "workflow: tweak"}}, "only inline"),
    ("G4", "DP-3 approved", {}, "nobody has approved"),
    ("G4", "DP-3 approved", {"files": DP3_DONE, "at_bedtime": AS_AT_BEDTIME}, "nobody has approved"),
    ("G4", "DP-3 approved", {"files": {STATE: "dp_3_result: HOLD"}}, "nobody has approved"),
    ("Step 5b E2E", "granted", {"grants": {"Step 5b E2E": None}}, "does not grant"),
    ("Step 5b E2E", "objective", {"files": {"test-matrix.md": "| a | unit |"}}, "no case"),
    ("Step 5b E2E", "objective", {"files": {"test-matrix.md": "| 人工核对页面 | e2e |"}}, "by a person"),
]


def ruled(point, **setting):
    return Bench(**{"model": Model()} | setting).ask(point, *ASKED[point])


def test_the_tables_cover_every_point_and_condition():
    assert len(GATES) == 14 and set(ASKED) == set(GATES) == {*ALWAYS_HELD, *(row[0] for row in ANSWERED)}
    conditions = {(point.name, condition) for point in GATES.values() for condition in point.conditions}
    assert conditions == {(point, label.lstrip("1234 ")) for point, label, *_ in HELD}


@pytest.mark.parametrize(("point", "setting", "answer", "basis", "conditions"), ANSWERED)
def test_answered_when_every_condition_holds(point, setting, answer, basis, conditions):
    ruling = ruled(point, **setting)
    assert (ruling.tier, ruling.answer, ruling.basis) == ("answer", answer, basis), ruling.reason
    assert (ruling.point, ruling.conditions) == (point, conditions)


@pytest.mark.parametrize(("point", "condition", "setting", "why"), HELD)
def test_held_with_the_condition_named_when_one_fails(point, condition, setting, why):
    ruling = ruled(point, **setting)
    assert (ruling.tier, ruling.basis) == ("hold", None)
    assert condition in ruling.reason and why in ruling.reason and condition not in ruling.conditions
    if point == "DP-3" and condition != "1 granted":
        assert ruling.conditions == tuple(other for other in FOUR if other != condition)


@pytest.mark.parametrize("point", ALWAYS_HELD)
@pytest.mark.parametrize("granted", [False, True])
def test_seven_are_held_whatever_a_grant_says(point, granted):
    model = Model()
    ruling = ruled(point, model=model, grants={point: granted and ASKED[point][1][0]})
    assert (ruling.tier, ruling.basis, model.prompts) == ("hold", f"catalog:{point}", [])


def test_the_red_line_is_the_basis_when_every_option_crosses_one():
    ruling = Bench().ask("G5", "Sync the results?", ("Commit and push", "git push --force"))
    assert ruling.basis == "red-line:push"


@pytest.mark.parametrize("point", ["DP-0", "DP-1", "DP-4", "G4"])
def test_a_point_that_needs_no_grant_can_be_kept(point):
    assert f"keeps {point} for you" in ruled(point, files=DP3_DONE, grants={point: "挂起"}).reason


@pytest.mark.parametrize("point", ["DP-0", "DP-4", "G4", "Step 5b E2E"])
def test_no_model_is_asked_where_the_mandate_and_files_settle_it(point):
    model = Model()
    lines = ("禁止：push / 发布 / 删除", "Never push, publish or delete files.")
    assert ruled(point, model=model, files=DP3_DONE, red_lines=lines).tier == "answer"
    assert model.prompts == []


@pytest.mark.parametrize("point", ["DP-2", "DP-3"])
@pytest.mark.parametrize(
    ("setting", "tier"),
    [
        ({"files": {STATE: "state: bridging\narch_review_verdict: PASS"}}, "hold"),
        ({"at_bedtime": {"state": "exploring"}}, "hold"),
        ({"task": {"architecture_gate": "not-passed"}}, "hold"),
        ({"files": {STATE: "state: bridging"}, "task": {"architecture_gate": "passed"}}, "answer"),
    ],
)
def test_nothing_is_approved_past_an_open_architecture_gate(point, setting, tier):
    ruling = ruled(point, **setting)
    assert ruling.tier == tier and ("DP-A" in ruling.reason) == (tier == "hold")


def test_a_mandate_that_says_the_gate_is_shut_ends_the_night_there():
    bench = Bench(DP3_DONE, Model(), task={"architecture_gate": "not-passed"})
    assert [point for point in GATES if bench.ask(point, *ASKED[point]).answer] == ["DP-0", "DP-1"]


def test_a_hotfix_needs_no_architecture_and_no_planning_artifacts():
    planning = {name: None for name in ARTIFACTS if not name.startswith(("execution", "test"))}
    assert ruled("DP-3", files=planning | {STATE: "workflow: hotfix\nschema_version: 2"}).conditions == FOUR
