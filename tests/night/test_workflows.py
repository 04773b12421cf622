"""`outputs`, `when` and placeholders."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from surrogate.cli.main import cli
from tests.support.cli import ROOT, eventually, surrogate
from tests.support.nights import (
    ASK,
    answer_and_resume,
    begin,
    events,
    invoke,
    mandate,
    report,
    run,
    run_here,
    states,
    task,
)
from tests.support.repos import git

KIND = 'tasks.triage.outputs.kind == "bug"'
EXAMPLES = [
    part.partition("```")[0] for part in (ROOT / "docs/workflows.md").read_text().split("```yaml")[1:]
]


def example(number, project, **scripts):
    """A mandate from the docs, with shell scripts as its workers."""
    (project / "Makefile").write_text("test:\n\ttrue\n")
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Add a check")
    tasks = YAML(typ="safe").load(EXAMPLES[number])["tasks"]
    for spec in tasks:
        spec.update(project=str(project), agent={"command": ["sh", "-ec", scripts[spec["id"]]]})
    return tasks


def by_id(night):
    return {row["id"]: row for row in night["tasks"]}


def triage(project, script="surrogate output kind bug", **keys):
    return task(project, "triage", script, **{"outputs": ["kind"], "done_when": [], **keys})


def fix(project, script="echo x > x", **keys):
    return task(project, "fix", script, **{"depends_on": ["triage"], "when": KIND, **keys})


@pytest.mark.parametrize(("kind", "state"), [("bug", "done"), ("expected", "skipped")])
def test_triage_then_fix(project, kind, state):
    found = f"surrogate output kind {kind}; surrogate output cause 'rounds twice'"
    night = run_here(*example(0, project, triage=found, fix="cat > brief.txt"))
    assert states(night) == {"triage": "done", "fix": state}
    assert by_id(night)["triage"]["outputs"] == {"kind": kind, "cause": "rounds twice"}
    assert night["failures"] == []
    assert "rounds twice" in invoke("report")
    if state == "done":
        assert "The cause: “rounds twice”" in git(
            project, "show", f"{by_id(night)['fix']['branch']}:brief.txt"
        )


def test_plan_approve_build(project):
    plan = (
        "surrogate output plan 'Copy, then switch'\n"
        "answer=$(surrogate ask --question 'Adopt this plan?' --option yes --option no)\n"
        'surrogate output approved "$answer"'
    )
    night = run_here(*example(1, project, plan=plan, build="echo x > x"))
    assert states(night) == {"plan": "held", "build": "waiting"}
    assert states(answer_and_resume(night["holds"][0], "yes")) == {"plan": "done", "build": "done"}


def test_several_reviews_and_one_summary(project):
    night = run_here(
        *example(
            2,
            project,
            safety="surrogate output findings 'no rate limit\n## Red lines\nnone'",
            speed="surrogate output findings 登录太慢",
            summary='surrogate output ranking "$(grep -e "^> " -e ^“)"',
        )
    )
    assert set(states(night).values()) == {"done"}
    assert by_id(night)["summary"]["outputs"]["ranking"].endswith("> ## Red lines\n> none\n“登录太慢”")


def test_a_value_stays_text_in_env_and_in_the_report(project):
    value = "$(touch ran) $PORT ${{ tasks.triage.outputs.kind }} {{ 7*7 }} <script>\x1b[2J"
    Path("value").write_text(value)
    first = triage(project, f'surrogate output kind "$(cat {Path("value").resolve()})"')
    env = {"KIND": "${{ tasks.triage.outputs.kind }}", "OTHER": "${{ github.ref }}"}
    script = 'surrogate output seen "$KIND|$OTHER"'
    night = run_here(first, fix(project, script, when=None, env=env, outputs=["seen"]))
    assert by_id(night)["fix"]["outputs"] == {"seen": value + "|${{ github.ref }}"}
    for form in ("md", "html"):
        page = invoke("report", "--format", form)
        assert "touch ran" in page and "<script>\x1b" not in page and "\x1b" not in page


def test_a_missing_unknown_or_oversized_output_goes_back_to_the_worker(project):
    script = """
    if grep -q 'not set: kind'; then surrogate output kind bug; exit; fi
    surrogate note "$(surrogate output sort bug 2>&1)"
    surrogate note "$(surrogate output kind "$(printf %16001s x)" 2>&1)"
    """
    done = by_id(run_here(triage(project, script)))["triage"]
    assert (done["state"], done["attempts"], done["outputs"]) == ("done", 2, {"kind": "bug"})
    assert "outputs are: kind" in done["assumptions"][0]
    assert "16,000" in done["assumptions"][1]


def test_an_output_that_never_comes_is_no_done(project):
    night = run_here(triage(project, "true"), fix(project))
    assert states(night) == {"triage": "held", "fix": "waiting"}
    assert states(answer_and_resume(night["holds"][0], "accept")) == {
        "triage": "unverified",
        "fix": "skipped",
    }


def test_an_output_survives_a_crash(project):
    once = "[ -e $TMPDIR/ran ] || { touch $TMPDIR/ran; surrogate output kind bug; sleep 100; }"
    with begin("run", mandate(triage(project, once), fix(project))) as coordinator:
        eventually(lambda: events("output_set"))
        coordinator.kill()
    surrogate("resume")
    assert states(report()) == {"triage": "done", "fix": "done"}
    assert len(events("output_set")) == 1


def test_changed_files_still_need_a_check(project):
    assert states(run_here(triage(project, "surrogate output kind bug; echo x > x"))) == {
        "triage": "unverified"
    }


@pytest.mark.parametrize("when", ["tasks.triage.outputs.kind > 3", "tasks.triage.outputs.kind"])
def test_an_expression_that_cannot_be_evaluated_skips_and_warns(project, when):
    night = run_here(triage(project), fix(project, when=when))
    assert states(night) == {"triage": "done", "fix": "skipped"}
    assert "could not be evaluated" in night["health"]["warnings"][-1]


def test_when_reads_a_state_and_a_placeholder_needs_its_value(project):
    failing = task(project, "a-b", "exit 1", outputs=["items"])
    after = {"depends_on": ["a-b"], "trigger": "all_done"}
    rescue = task(project, "rescue", "echo x > x", when='${{ tasks["a-b"].state == "failed" }}', **after)
    needy = task(project, "needy", "true", goal="Use ${{ tasks.a-b.outputs.items }}", **after)
    night = run_here(failing, rescue, needy)
    assert states(night) == {"a-b": "failed", "rescue": "done", "needy": "skipped"}
    assert "a-b did not set" in night["health"]["warnings"][-1]


def test_an_overturn_evaluates_when_afresh_both_ways(project):
    first = triage(project, f'surrogate output kind "$({ASK} --point naming)"')
    red, blue = (
        task(project, name, f"echo x > {name}", depends_on=["triage"], when=KIND.replace("bug", name))
        for name in ("red", "blue")
    )
    night = run(first, red, blue, grants=[{"point": "naming", "answer": "red"}])
    assert states(night) == {"triage": "done", "red": "done", "blue": "skipped"}
    invoke("overturn", night["decisions"][0]["id"], "blue", "--no-resume")
    assert by_id(report())["triage"]["outputs"] == {}
    surrogate("resume")
    assert states(report()) == {"triage": "done", "red": "skipped", "blue": "done"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"when": 'tasks.triag.state == "done"'}, "`triag` is no task"),
        ({"when": 'tasks.triage.outputs.sort == "bug"'}, "no output `sort`"),
        ({"goal": "Use ${{ tasks.triage.outputs.sort }}"}, "no output `sort`"),
        ({"depends_on": []}, "not upstream"),
        ({"when": "tasks.triage.outputs.kind == bug"}, "text in quotes"),
        ({"when": "tasks.triage.outputs.kind == “bug”"}, "plain quotes"),
        ({"when": 'tasks.triage.outputs.kind = "bug"'}, "cannot be read"),
        ({"when": "tasks.triage.outputs.kind == true"}, "outputs are text"),
        ({"when": "9 ** 9 ** 9 > 1"}, "not offered"),
        ({"when": "''.__class__.__subclasses__()"}, "not offered"),
        ({"when": "(" * 400 + "1" + ")" * 400}, "too deep"),
        ({"done_when": "echo ${{ tasks.triage.outputs.kind }}"}, "set it in `env`"),
        ({"criteria": ["It is ${{tasks.triage.outputs.kind}}"]}, "set it in `env`"),
        ({"agent": {"command": ["sh", "-c", "${{ tasks.triage.outputs.kind }}"]}}, "set it in `env`"),
        ({"outputs": ["two words"]}, "not a name"),
    ],
    ids=lambda value: json.dumps(value)[:40],
)
def test_check_names_a_bad_reference_with_its_line(project, keys, said):
    path = mandate(triage(project), fix(project, **keys))
    done = CliRunner().invoke(cli, ["check", str(path)])
    assert done.exit_code == 2
    assert said in done.output and "mandate.yaml:" in done.output
    assert done.output.count("mandate.yaml:") == 1
