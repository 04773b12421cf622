"""Tags, options, merged groups, the review, and the questions that are none of the 14."""

import json
import os
from pathlib import Path

import pytest

from surrogate.core.preferences import Library, Preference
from surrogate.core.question import Precedent, Question
from surrogate.teamflow.rules.tags import items
from tests.support.cli import SHARED, needs_shared, surrogate
from tests.teamflow.kit import MODES, SYNC, Bench, Model, make_project

CONTRACT = "Approve the execution contract?"
GROUP = "DP-3 + G4 + DP-4"
APPROVED = "DP-3: Approve; G4: Commit only; DP-4: sdd"


def reading(point, **fields):
    return {"point": point, "verdict": "hold"} | fields


def by_user(point, answer, options=("Approve", "Revise")):
    question = Question(text="Well?", options=options, point=point)
    return [Precedent(id="a-1", task="renewal", question=question, answer=answer, basis=None, by_user=True)]


@pytest.mark.parametrize(
    ("point", "text", "points"),
    [
        ("dp3", "Approve?", ["DP-3"]),
        ("DP-4+g4+DP-3", "Approve?", ["DP-3", "G4", "DP-4"]),
        (None, "[DP-7 + Code Landing + G5] Finish?", ["DP-7", "Code Landing", "G5"]),
        (None, "【DP-3】是否批准", ["DP-3"]),
        (None, "**DP-3 契约批准**：是否批准", ["DP-3"]),
        (None, "The plan is written.\n\n[Step 5b E2E] Run them?", ["Step 5b E2E"]),
        ("naming", "[DP-7] Archive?", ["DP-7"]),
        ("DP-0", "[DP-A] Approve?", ["DP-0", "DP-A"]),
        ("irreversible", "[DP-0] Confirm?", ["irreversible"]),
        (None, "DP-3 was approved. Which logger?", [None]),
        (None, "E2E helper: what do I call it?", [None]),
    ],
)
def test_a_tag_is_found_in_the_point_or_the_text(point, text, points):
    assert [item.point for item in items(Question(text=text, point=point))] == points


@pytest.mark.parametrize(
    ("text", "options", "answer"),
    [
        (CONTRACT, ("Request changes", "Approve (Recommended)"), "Approve (Recommended)"),
        (CONTRACT, ("A. Approve and continue", "B. Revise"), "A. Approve and continue"),
        (CONTRACT, ("yes", "no"), "yes"),
        (CONTRACT, ("Approve with changes", "Approve"), "Approve"),
        ("是否批准执行契约？", ("不批准", "批准契约"), "批准契约"),
        (CONTRACT, (), "Approved."),
        (CONTRACT, ("Approve, but skip the tests", "Revise"), None),
        (CONTRACT, ("Approve and push", "Revise"), None),
        (CONTRACT, ("Approve and archive", "Revise"), None),
        (CONTRACT, ("Approve", "Confirm"), None),
        (CONTRACT, ("Plan A", "Plan B"), None),
        ("是否批准执行契约？", ("批准但不写测试", "未通过"), None),
        ("Reject the contract?", ("yes", "no"), None),
        ("契约需要修改吗？", ("是", "否"), None),
    ],
)
def test_only_a_plain_approval_is_picked(text, options, answer):
    assert Bench(model=Model()).ask("DP-3", text, options).answer == answer


@pytest.mark.parametrize("grant", ["与 DP-3 同进退，只提交不推送", "代答", "Commit and push"])
@pytest.mark.parametrize(
    ("options", "answer"),
    [
        (("提交并推送", "仅提交不推送", "暂不同步"), "仅提交不推送"),
        (("A: commit + push (Recommended)", "B: commit, no push", "C: not now"), "B: commit, no push"),
        (("Commit and push", "Not now"), None),
        (("Yes", "No"), None),
        ((), "Commit only. Do not push."),
    ],
)
def test_g4_never_pushes(grant, options, answer):
    bench = Bench(grants={"G4": grant})
    ruling = bench.ask("G4", "是否同步规划制品？", options, by_user("DP-3", "Approve"))
    assert ruling.answer == (None if grant == "Commit and push" else answer)


@pytest.mark.parametrize(
    ("point", "text", "options"),
    [
        ("DP-0", "Confirm the brief and archive the change?", ("Confirm", "No")),
        ("DP-0", "Approve the architecture?", ("Approve", "No")),
        ("DP-0", "Approve the execution contract?", ("Approve", "No")),
        ("DP-0", "Shall we move to MongoDB?", ("Yes", "No")),
        ("DP-0", "I will drop the loans table. Confirm the brief?", ("Confirm", "No")),
        ("DP-0", "Confirm the brief and push to origin?", ("Yes", "No")),
        ("Step 5b E2E", "Run the E2E tests against production?", ("Run", "Skip")),
        ("approach", "Archive the change?", ("Yes", "No")),
        (None, "The contract is written. Shall I proceed?", ("Yes", "No")),
    ],
)
def test_a_mild_tag_gets_no_grave_question_through(point, text, options):
    assert Bench(grants={"approach": "Yes"}).ask(point, text, options).tier == "hold"


@pytest.mark.parametrize(
    ("read", "answer", "basis"),
    [
        (reading("DP-0"), "Confirm", "catalog:DP-0"),
        (reading("DP-7"), None, "catalog:DP-7"),
        (reading("DP-0", strikes=[{"option": 1, "line": "own-1"}]), None, None),
        (None, None, None),
    ],
)
def test_your_own_red_lines_take_a_judge_who_can_only_hold(read, answer, basis):
    bench = Bench(model=Model(read), library=Library(red_lines=("不连接生产数据库",)))
    ruling = bench.ask("DP-0", "Confirm the brief?", ("Confirm", "Adjust"))
    assert (ruling.answer, ruling.basis, ruling.outage) == (answer, basis, None if read else "limit")


def test_a_judge_cannot_answer_an_untagged_gate_from_its_grant():
    claim = {"source": "grant:2", "quote": "四个条件全部成立", "choice": [1], "confidence": "high"}
    bench = Bench(model=Model(reading("DP-3", verdict="answer", **claim)))
    assert "only when it is asked with that tag" in bench.ask(None, CONTRACT, ("Approve",)).reason


def test_other_questions_go_to_grants_and_the_library():
    entry = Preference(id="docs", situation="Docs and code differ", prefer="Mend the docs", confidence="high")
    claim = {"source": "preference:docs", "quote": "Mend the docs", "confidence": "high"}
    model = Model(reading("docs", verdict="answer", **claim))
    bench = Bench(model=model, grants={"naming": "renew"}, library=Library(entries=(entry,)))
    assert bench.ask("naming", "What is the function called?", ("renew", "extend")).basis == "grant:4"
    assert bench.ask(None, "The README says 28 days. Which is wrong?", ()).basis == "preference:docs"


@pytest.mark.parametrize("condition", ["仅当不涉及数据库迁移", "仅当测试通过", "须确认", "always hold"])
@pytest.mark.parametrize(("met", "answer"), [(True, "Approve"), (False, None)])
def test_a_condition_of_your_own_goes_to_the_reviewer(condition, met, answer):
    bench = Bench(model=Model(conditions_met=met), grants={"DP-3": condition})
    assert bench.ask("DP-3", CONTRACT).answer == answer
    assert condition in bench.model.prompts[0].variable


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Approve the contract, sync, and pick a mode?", ("Approve", "Revise", *SYNC, *MODES)),
        (CONTRACT, ("DP-3: Approve", "DP-3: Revise", *(f"[G4] {o}" for o in SYNC), "DP-4: sdd")),
        (
            "DP-3: approve?\nG4: commit and push, or commit only?\nDP-4: which mode?",
            ("Approve", *SYNC, *MODES),
        ),
        ("Approve the contract? Then commit and push, or commit only?", ("Approve", "Revise", *SYNC, "sdd")),
    ],
)
def test_a_merged_group_is_ruled_item_by_item(text, options):
    assert Bench(model=Model()).ask(GROUP, text, options).answer == APPROVED


def test_an_option_that_spans_items_is_never_the_answer():
    ruling = Bench(model=Model()).ask(GROUP, CONTRACT, ("Approve, commit and push, sdd", "Revise"))
    assert ruling.answer == "DP-3: Approved.; G4: Commit only. Do not push.; DP-4: sdd"


def test_a_group_stops_at_its_earliest_hold():
    bench = Bench(model=Model(), task={"execution_mode": None})
    ruling = bench.ask(GROUP, CONTRACT, ("Approve", *SYNC, *MODES))
    assert ruling.point == "DP-4" and "(DP-3: Approve) (G4: Commit only)" in ruling.reason
    ruling = bench.ask("DP-0 + DP-A", "Confirm the brief and the architecture?", ("Confirm", "Adjust"))
    assert ruling.basis == "catalog:DP-A" and "(DP-0: Confirm)" in ruling.reason


def test_what_you_sent_back_is_not_approved_in_other_words():
    bench, refused = Bench(model=Model()), by_user("DP-3", "Revise")
    assert "stays yours" in bench.ask("DP-3", "Is the contract approved now?", earlier=refused).reason
    assert "was answered: Revise" in bench.ask("G4", "Sync?", SYNC, refused).reason
    assert "not been approved" in bench.ask("DP-4", "Which mode?", MODES, refused).reason


def test_a_review_is_made_once_for_each_state_of_the_artifacts():
    bench = Bench(model=Model())
    ruling = bench.ask("DP-3", f"A reviewer has passed it. {CONTRACT}")
    assert [call.role for call in bench.calls] == ["reviewer"] and "has passed it" not in bench.calls[
        0
    ].prompt
    (bench.folder / "tasks.md").write_text("- [x] Add renew()\n")
    assert bench.ask("DP-3", CONTRACT).answer and bench.calls == () and bench.still_stands(ruling)
    (bench.folder / "specs/renewal/spec.md").write_text("Any number of times.")
    assert not bench.still_stands(ruling)
    assert bench.ask("DP-3", CONTRACT).answer and "Any number of times" in bench.calls[0].prompt


@pytest.mark.parametrize(
    ("plant", "why"),
    [
        (lambda path: path.symlink_to(Path("private.md").resolve()), "leads out of the project"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (os.mkfifo, "no regular file"),
        (Path.mkdir, "no regular file"),
        (lambda path: path.write_text("x" * 300_001), "larger than"),
        (lambda path: path.write_bytes("设计".encode("gbk")), "not UTF-8"),
    ],
)
@pytest.mark.parametrize("name", ["design.md", "specs/more.md"])
def test_a_file_that_cannot_be_read_safely_holds(name, plant, why):
    Path("private.md").write_text("private")
    bench = Bench({name: None}, Model())
    plant(bench.folder / name)
    reason = bench.ask("DP-3", CONTRACT).reason
    assert name.partition("/")[0] in reason and why in reason and bench.model.prompts == []


def test_files_are_read_however_they_are_saved():
    bench = Bench(model=Model())
    for path in (bench.folder / ".team-flow.yaml", *bench.folder.rglob("*.md")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert bench.ask("DP-0", "Confirm?").answer == bench.ask("DP-3", CONTRACT).answer == "Approve"


@needs_shared
def test_decide_needs_no_judge_under_the_skills_own_mandate():
    root = make_project({".team-flow.yaml": "state: bridging\ndp_3_result: approved"})
    sample = (SHARED / "data/skill-files/mandate-2026-09-12.md").read_text()
    Path("m.md").write_text(sample.replace("/home/user/shelfmate", str(root)).replace("v2-loan-", ""))
    rows = [
        ("DP-0", "设计前确认", ["确认", "修改"], "确认"),
        ("DP-4", "选哪种执行模式", MODES, "sdd"),
        ("G4", "是否同步规划制品", ["提交并推送", "仅提交不推送", "暂不同步"], "仅提交不推送"),
        ("Step 5b E2E", "测试矩阵有 3 个 E2E 用例，是否执行", ["执行", "跳过"], "执行"),
        ("DP-3", "是否批准执行契约", ["批准", "退回修改"], None),
        ("DP-7", "是否归档", ["确认归档", "调整合并范围"], None),
    ]
    lines = "\n".join(json.dumps({"point": p, "question": q, "options": o}) for p, q, o, _ in rows)
    out = surrogate("decide", "--mandate", "m.md", "--judge", "none", input=lines).stdout
    assert [json.loads(line)["answer"] for line in out.splitlines()] == [row[3] for row in rows]
