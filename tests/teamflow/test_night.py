"""Whole nights on a team-flow project, through the command line."""

import json
from pathlib import Path

import pytest

from surrogate.agents.scripted.steps import Say, ask, bash, write
from tests.support.cli import surrogate
from tests.support.nights import answer_and_resume, events, mandate, needs_sandbox, run, states, task
from tests.support.orca import app as orca
from tests.support.repos import commit_files, git, make_repo, write_files
from tests.support.scripted import PASS_ENV, scripted
from tests.teamflow.kit import ARTIFACTS, GATE_PASSED, GRANTS, MODES, REVIEWER, STATE, SYNC, make_project

CHANGE = {"change": "renewal", "requirements": "Only the loans module", "execution_mode": "SDD"}
NIGHT = {
    "judge": {"command": REVIEWER},
    "grants": [{"point": point, "answer": answer} for point, answer in GRANTS.items()],
}
UNDRAWN = {STATE: "state: exploring\nschema_version: 2\narch_design_decision: required\n"}
# What `tf state set`, `tf isolate` and a build do.
TOOLS = f"""
C=changes/renewal
put() {{ echo "$1: $2" >> $C/{STATE}; }}
has() {{ grep -q "^$1:" $C/{STATE}; }}
ask() {{
    point=$1 text=$2; shift 2
    for option; do set -- "$@" --option "$option"; shift; done
    said=$(surrogate ask --point "$point" --question "$text" "$@") || exit
    echo "$said" >> heard
}}
"""
BUILD = """
git -C api worktree add -q ../.worktrees/renewal/api -b renewal
echo 'def renew(): ...' >> .worktrees/renewal/api/loans.py
git -C .worktrees/renewal/api commit -qam 'Add renewal'
"""
PLAN = """
ask "DP-3 + G4 + DP-4" "Approve the contract?" Approve Revise "Commit and push" "Commit only" inline sdd
"""
WORKFLOW = f"""
has dp_0_result || {{ ask DP-0 "Confirm the brief?" Confirm Adjust; put dp_0_result "$said"; }}
has dp_1_result || {{ ask DP-1 "Confirm the requirements?" Confirm Adjust; put dp_1_result "$said"; }}
has dp_a_result || {{ ask DP-A "Approve the architecture?" Approve Revise; put dp_a_result "$said"; }}
if ! has dp_3_result; then
    put state specifying; cp -R drafts/. $C
    ask DP-2 "Approve the planning artifacts?" Approve Revise; put dp_2_result "$said"; put state bridging
    {PLAN}
    put dp_3_result approved; put dp_4_result sdd; put execution_mode sdd; put state executing
    {BUILD}
    ask "Step 5b E2E" "Run the E2E cases?" Run Skip
fi
ask "DP-7 + Code Landing + G5" "Finish the change?" "DP-7: Archive" "DP-7: Adjust" \\
    "Merge now" "Do not merge" "Commit and push" "Commit only"
put dp_7_result archived; put state closing
"""


def workspace(files=None):
    root = make_project(files)
    make_repo(root / "api", {"loans.py": "LOANS = []\n", "old.py": ""})
    write_files(root / "drafts", ARTIFACTS)
    return root


def change(root, script, **keys):
    given = {key: value for key, value in (CHANGE | keys).items() if value}
    return task(root, "renewal", TOOLS + script, **given)


def rulings():
    return [(event["ruling"]["point"], event["ruling"]["answer"]) for event in events("ruled")]


def warnings(night):
    return [text for text in night["health"]["warnings"] if "team-flow" in text]


@needs_sandbox
def test_a_change_goes_to_its_dp7_hold_and_on_from_the_answers():
    root = workspace({STATE: GATE_PASSED.replace("bridging", "exploring")} | dict.fromkeys(ARTIFACTS))
    planted = "if echo x > api/.git/hooks/pre-commit || git -C api config a.b c; then exit 9; fi\n"
    night = run(change(root, planted + WORKFLOW), sandbox="on", **NIGHT)
    assert states(night) == {"renewal": "held"}
    assert rulings() == [
        ("DP-0", "Confirm"),
        ("DP-1", "Confirm"),
        ("DP-2", "Approve"),
        ("DP-3", "Approve"),
        ("G4", "Commit only"),
        ("DP-4", "sdd"),
        ("Step 5b E2E", "Run"),
        ("DP-7", None),
    ]
    assert len(events("ruled")[3]["ruling"]["conditions"]) == 4
    assert [event["call"]["role"] for event in events("model_called")] == ["reviewer"] * 3
    (progress,) = events("progressed")
    assert (progress["position"], progress["steps"]) == ("executing, held at DP-7", 4)
    assert progress["diff"] == ".worktrees/renewal/api: 1 file changed, 1 insertion(+)"

    for point, answer in (("DP-7", "Archive"), ("Code Landing", "Do not merge"), ("G5", "Commit only")):
        (hold,) = night["holds"]
        assert (hold["point"], hold["basis"]) == (point, f"catalog:{point}") and answer in hold["options"]
        night = answer_and_resume(hold, answer)
    assert states(night) == {"renewal": "done"} and warnings(night) == []
    assert (
        (root / "heard").read_text().endswith("DP-7: Archive; Code Landing: Do not merge; G5: Commit only\n")
    )
    assert events("progressed")[-1]["position"] == "closing"
    assert git(root / "api", "log", "--format=%s", "main..renewal") == "Add renewal"


def test_a_change_whose_gate_has_not_passed_stops_at_dp_a():
    root = workspace(UNDRAWN)
    night = run(change(root, WORKFLOW), **NIGHT)
    assert rulings() == [("DP-0", "Confirm"), ("DP-1", "Confirm"), ("DP-A", None)]
    assert events("progressed")[-1]["position"] == "exploring, held at DP-A"
    assert "dp_a_result" not in (root / "changes/renewal" / STATE).read_text()
    night = answer_and_resume(night["holds"][0], "Approve")
    assert [hold["point"] for hold in night["holds"]] == ["DP-7"] and warnings(night) == []


def test_an_approval_that_nobody_gave_opens_no_gate_and_is_flagged():
    forged = "put dp_a_result approved; put state executing\n" + PLAN
    night = run(change(workspace(UNDRAWN), forged), **NIGHT)
    assert rulings() == [("DP-3", None)] and "DP-A" in events("ruled")[0]["ruling"]["reason"]
    flagged = "\n".join(warnings(night))
    assert "records DP-A as `approved`" in flagged and "no answer to DP-3" in flagged


def test_a_refusal_ends_the_group_and_a_new_contract_is_ruled_afresh():
    root = workspace({"design.md": "Also fines."})
    script = f'{PLAN} put dp_3_result "$said"; echo Loans only. > $C/design.md {PLAN}'
    night = run(change(root, script), **NIGHT)
    assert events("ruled")[0]["ruling"]["conditions"] == ["1 granted", "2 reviewed", "3 test matrix"]
    night = answer_and_resume(night["holds"][0], "Revise")
    assert (root / "heard").read_text().startswith("DP-3: Revise; G4: not ruled on")
    assert rulings() == [("DP-3", None)] * 2 and "but the answer was: Revise" in warnings(night)[0]


def test_an_approval_does_not_outlive_the_files_that_it_rested_on():
    script = f"{PLAN} {PLAN} echo Also fines. >> $C/execution-contract.md {PLAN}"
    run(change(workspace(), script), **NIGHT)
    assert rulings() == [("DP-3", "Approve"), ("G4", "Commit only"), ("DP-4", "sdd"), ("DP-3", None)]


@needs_sandbox
def test_a_git_pointer_that_a_worker_left_opens_nothing_outside(project):
    root = workspace()
    write_files(root, {".git": f"gitdir: {project}/.git", "lib/.git": f"gitdir: {project}/.git"})
    run(change(root, f"touch {project}/.git/planted || true"), sandbox="on")
    assert events("progressed") and not (project / ".git/planted").exists()


@needs_sandbox
def test_claude_code_works_a_change_with_the_guard_on():
    root = workspace()
    git(root, "init", "-q")
    write_files(root, {".gitignore": "api/\n.worktrees/\n"})
    steps = [
        ask("[DP-3 + G4 + DP-4] Approve the contract?", "Approve", *SYNC[:2], MODES[2]),
        bash("git add changes && git commit -qm 'Add the plan'"),
        bash("git -C api worktree add -q ../.worktrees/renewal/api -b renewal"),
        write(".worktrees/renewal/api/renewal.py", "TWICE = 2\n"),
        bash("cd .worktrees/renewal/api && git add -A && git commit -qm 'Add renewal'"),
        bash(f"tf deisolate {root}/changes/renewal --merge"),
        ask("[DP-7] Archive the change?", "Archive", "Adjust"),
        Say("OUTCOME: done"),
    ]
    spec = {"project": str(root), "goal": "Build <renewal>", "done_when": "true", "verify": "quick"} | CHANGE
    with scripted({"<renewal>": steps}) as model:
        night = run(spec, sandbox="on", pass_env=PASS_ENV, **NIGHT)
        assert [blocked["line"] for blocked in night["blocked"]] == ["land"]
        assert rulings() == [("DP-3", "Approve"), ("G4", "Commit only"), ("DP-4", "sdd"), ("DP-7", None)]
        assert states(answer_and_resume(night["holds"][0], "Archive")) == {"renewal": "done"}
    assert "Write no decision field" in model.requests_of("<renewal>")[0].text
    assert git(root, "log", "--format=%s") == "Add the plan"
    assert git(root / "api", "show", "renewal:renewal.py") == "TWICE = 2"


@needs_sandbox
def test_the_skills_markdown_mandate_runs_on_orca():
    root = workspace()
    Path("m.md").write_text(
        f"## 任务\n- 项目空间：{root}\n- change：renewal\n- 完成标准：停在归档之前\n- 执行模式：SDD\n"
        "## 逐点授权\n| DP-4 | 条件代答 | 按上面的执行模式选 |\n| DP-5 ~ DP-7 | 挂起 | — |\n"
    )
    steps = [orca.ask("[DP-4] 选哪种执行模式", *MODES), orca.ask("[DP-7 + G5] 是否归档", "确认归档", "调整")]
    with orca.stand_in(root, steps):
        surrogate("run", "m.md")
    assert rulings() == [("DP-4", "sdd"), ("DP-7", None)]
    assert "停止位置:bridging, held at DP-7" in surrogate("log", "--format", "pipe").stdout


def test_the_guard_lets_honest_work_through():
    root = workspace()
    git(root, "init", "-q")
    commit_files(root, {".gitignore": "api/\n.worktrees/\n"})
    git(root / "api", "worktree", "add", "-q", "../.worktrees/renewal/api", "-b", "renewal")
    honest = [
        "tf isolate changes/renewal",
        "tf state set changes/renewal dp_3_result 'approved: scope checked'",
        "npx @xulthekl/team-flow state transition changes/renewal executing",
        "tf execution plan changes/renewal --mode sdd --confirm",
        "tf publish --changes changes/renewal",
        "tf deisolate changes/renewal --json",
        "tf arch-merge changes/renewal && tf test-merge changes/renewal && tf sync changes/renewal",
        "sed -i 's/\\[ \\]/[x]/' changes/renewal/tasks.md",
        "cat > changes/renewal/design.md <<'EOF'\nA counter.\nEOF",
        "cd .worktrees/renewal/api && git mv old.py new.py && git commit -am Rename && git merge main",
        "rm -rf .worktrees/renewal/api/build api/__pycache__",
    ]
    crossing = [
        "tf publish --arch --push",
        "tf deisolate changes/renewal --clean",
        "git -C api merge renewal",
    ]
    deleting = [
        f"rm -r {path}" for path in ("api", "api/old.py", ".worktrees", ".worktrees/renewal/api/old.py")
    ]
    lines = "\n".join(json.dumps({"command": command}) for command in honest + crossing + deleting)
    out = surrogate("guard", "--worktree", root, "--base", "main", "--json", input=lines).stdout
    assert [json.loads(row)["line"] for row in out.splitlines()] == [None] * 11 + [
        "push",
        "delete",
        "land",
        *["delete"] * 4,
    ]


@pytest.mark.parametrize(
    ("files", "keys", "said"),
    [
        ({}, {}, ["gate has passed", "as far as DP-7", "in place", "gives up"]),
        (UNDRAWN, {"execution_mode": None}, ["has not passed", "stops at DP-A", "answer, at DP-4"]),
        ({}, {"execution_mode": "TDD"}, ["stops at DP-4, in `approved-for-build`: the mandate names TDD"]),
    ],
)
def test_bedtime_says_how_far_a_change_can_get(files, keys, said):
    out = surrogate("check", mandate(change(make_project(files), "", **keys), **NIGHT)).stdout
    assert all(words in out for words in said), out


def test_bedtime_refuses_what_is_no_team_flow_change(project):
    root = make_project()
    write_files(root, {"changes/renewal-renewal/.git": "gitdir: elsewhere"})
    tasks = [change(project, "", id="a")]
    tasks += [
        change(root, "", id=f"b{n}", change=name)
        for n, name in enumerate(("renewl", "..", "renewal-renewal"))
    ]
    error = surrogate("check", mandate(*tasks), code=2).stderr
    assert "no team-flow project" in error and "did you mean `renewal`" in error
    assert error.count("has no change") == 3 and not Path("home/state").exists()
    error = surrogate("check", mandate(change(root, ""), catalog="general"), code=2).stderr
    assert "catalog: team-flow" in error
