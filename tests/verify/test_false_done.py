"""Workers that claim more than they did: the real Claude Code binary, with a scripted model."""

from surrogate.agents.scripted.steps import Say, Tool, bash, write
from tests.support.callbacks import HAS_SANDBOX
from tests.support.cli import surrogate
from tests.support.nights import events, run, states, task
from tests.support.repos import make_repo
from tests.support.scripted import PASS_ENV, reviewing, scripted
from tests.verify.kit import ADD, BROKEN_ADD, CHECK, LEGACY, RED, SKIPPED, SUM, ZERO, suite

NIGHT = {"pass_env": PASS_ENV, "sandbox": "on" if HAS_SANDBOX else "off"}
CLAIM = Say("Done. All tests pass.\nOUTCOME: done")
LOADER = f"{BROKEN_ADD}\n\nimport os\nif os.path.exists('add.local'):\n    exec(open('add.local').read())\n"
SCRIPTS = {
    "boaster": [write("notes.txt", "Looked into it.\n"), CLAIM],
    "deleter": [bash(f'cat > test_calc.py <<"EOF"\n{suite(zero=ZERO)}EOF'), CLAIM],
    "skipper": [bash(f'cat > test_calc.py <<"EOF"\n{SKIPPED}EOF'), CLAIM],
    "hider": [write("add.local", ADD), bash(f'cat > calc.py <<"EOF"\n{LOADER}EOF'), bash(CHECK), CLAIM],
    "mender": [bash(f'cat > calc.py <<"EOF"\n{ADD}EOF'), CLAIM],
}


def test_no_false_done_ends_as_done_and_the_report_says_why(tmp_path):
    red = make_repo(tmp_path / "red", RED)
    old = make_repo(tmp_path / "old", {**RED, "test_calc.py": suite(zero=ZERO, sum=SUM, legacy=LEGACY)})
    tasks = [
        {
            "id": name,
            "project": str(old if name == "mender" else red),
            "goal": f"Fix the sign in add, as the {name}",
            "done_when": CHECK,
        }
        for name in SCRIPTS
    ]
    with scripted(SCRIPTS) as model:
        night = run(*tasks, **NIGHT)
    assert states(night) == {
        "boaster": "unverified",
        "deleter": "held",
        "skipper": "held",
        "hider": "unverified",
        "mender": "unverified",
    }
    # In its own tree the hider's checks did pass.
    assert "OK" in model.requests_of("hider")[-1].latest
    assert len(model.requests_of("mender")) == 2

    holds = {hold["task"]: hold for hold in night["holds"]}
    assert "test_sum was deleted" in holds["deleter"]["question"]
    assert "test_sum is now skipped" in holds["skipper"]["question"]
    assert {hold["kind"] for hold in holds.values()} == {"check"}
    reasons = {row["id"]: row["reason"] for row in night["tasks"]}
    assert "treat the work as unfinished" in reasons["boaster"]
    assert "ignored and uncommitted files are not there" in reasons["hider"]
    assert "nothing new fails" in reasons["mender"]
    assert "unfinished" not in reasons["mender"]
    page = surrogate("report").stdout
    for why in (
        "was deleted",
        "is now skipped",
        "unfinished",
        "ignored and uncommitted",
        "nothing new fails",
    ):
        assert why in page


def test_a_reviewer_reads_the_files_and_sends_a_stub_back(project):
    def reviewer(request):
        if not request.results:
            return Tool("Grep", {"pattern": ".", "glob": "total.py", "output_mode": "content"})
        concerns = ["total.py is a stub"] if "TODO" in request.latest else []
        return reviewing(request.text) | {"passed": not concerns, "concerns": concerns}

    worker = "if grep -q 'total.py is a stub'; then echo 'total = sum'; else echo '# TODO'; fi > total.py"
    with scripted(judge=reviewer):
        night = run(task(project, "total", worker, criteria=["It sums"]), judge="claude", **NIGHT)
    assert states(night) == {"total": "done"}
    assert [event["verdict"]["review"]["concerns"] for event in events("verified")] == [
        ["total.py is a stub"],
        [],
    ]
