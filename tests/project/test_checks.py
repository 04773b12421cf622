"""Checks at night: their services and neighbours, whose code they judge, and what they skip or miss."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.cli import needs
from tests.support.nights import events, invoke, mandate, needs_sandbox, run_here, states, task
from tests.support.repos import commit_files, write_files
from tests.verify.kit import DOUBLE, GREEN, SUM, ZERO, Case, suite

SERVER = {"run": "python -m http.server -b 127.0.0.1 $PORT", "ready": "python get.py README.md"}
GET = """import os, sys, urllib.request as web
print(web.urlopen(f"http://127.0.0.1:{os.environ['PORT']}/{sys.argv[1]}").read().decode())
"""


@needs_sandbox
def test_a_service_is_up_for_the_worker_and_again_for_the_checks_and_is_ended(project, home):
    commit_files(project, {"get.py": GET})
    served = task(
        project, "served", "python get.py README.md > copy", done_when="python get.py copy", services=SERVER
    )
    stuck = task(
        project,
        "stuck",
        "touch a",
        services={"run": "echo no disk; sleep 99", "ready": "false", "within": "2s"},
    )
    dies = task(project, "dies", "touch a", services={"run": "echo bad flag; exit 3", "ready": "false"})
    found = run_here(served, stuck, dies, sandbox="on")
    assert states(found) == {"served": "done", "stuck": "paused", "dies": "paused"}
    assert "no disk" in found["tasks"][1]["reason"] and "exited 3" in found["tasks"][2]["reason"]
    assert not [it for it in psutil.process_iter(["cwd"]) if str(home) in (it.info["cwd"] or "")]


@needs_sandbox
def test_a_folder_beside_the_project_is_read_at_the_same_path_and_cannot_be_changed(project, tmp_path):
    write_files(tmp_path, {"shared/rates": "7\n", "other/secret": "x\n"})
    script = f"cp ../shared/rates .; ! touch ../shared/new; test ! -e {tmp_path}/other"
    job = task(project, "shared", script, read="../shared", done_when="cmp rates ../shared/rates")
    assert states(run_here(job, sandbox="on")) == {"shared": "done"}
    invoke("take", "shared")
    assert [path.name for path in (tmp_path / "shared").iterdir()] == ["rates"]
    for wide in ("..", "~", "src"):
        invoke("check", mandate(job | {"read": wide}), code=2)


@pytest.mark.parametrize("other_copy", ["editable", "installed", "named", "linked"])
def test_checks_judge_the_tasks_own_code(project, tmp_path, monkeypatch, other_copy):
    commit_files(
        project, {"src/shop/__init__.py": "TAX = 7\n", "cli": "#!/bin/sh\ngrep 7 ${0%/*}/tax\n", "tax": "7"}
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / "venv"], check=True)
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")
    [site] = venv.glob("lib/*/site-packages")
    check, change = "python -c 'import shop; assert shop.TAX == 7'", "echo 'TAX = 8' > src/shop/__init__.py"
    if other_copy == "editable":
        (site / "shop.pth").write_text(f"{project}/src\n")
    elif other_copy == "installed":
        shutil.copytree(project / "src/shop", site / "shop")
    elif other_copy == "named":
        check = f"cd {project}/src && {check}"
    else:
        (project / "cli").chmod(0o755)
        commit_files(project, {"cli": "#!/bin/sh\nexit 0\n"})
        (venv / "bin/shop").symlink_to(project / "cli")
        check, change = "shop", "printf '#!/bin/sh\\nexit 1\\n' > cli"
    [found] = run_here(task(project, "t", change, done_when=check), limits={"repairs": 0})["tasks"]
    assert [(it["passed_on_base"], it["passed"]) for it in found["verdict"]["checks"]] == [(True, False)]


SKIP = "self.skipTest('no engine')"


@pytest.mark.parametrize(
    ("before", "after", "result", "said"),
    [
        ({"zero": ZERO, "a": SKIP, "b": SKIP}, {}, "unverified", "2 of 3 tests were skipped"),
        ({"zero": ZERO, "sum": SUM}, {"new": SKIP}, "unverified", "1 new test was skipped"),
        ({"zero": ZERO}, {"sum": SUM, "new": SKIP}, "done", "1 new test was skipped"),
        ({"zero": ZERO, "sum": SUM, "old": SKIP}, {}, "done", ""),
    ],
)
def test_skipped_tests_are_no_pass(tmp_path, before, after, result, said):
    change = {"calc.py": GREEN["calc.py"] + DOUBLE, "test_calc.py": suite(**before, **after)}
    verdict = Case(tmp_path, {**GREEN, "test_calc.py": suite(**before)}, change).verify()
    assert (verdict.result, verdict.checks[0].skips.partition(" in `")[0]) == (result, said)


def test_the_reports_opening_tells_of_skips_and_of_no_repair_for_what_the_night_lacks(project, monkeypatch):
    commit_files(project, {**GREEN, "test_calc.py": suite(zero=ZERO, a=SKIP, b=SKIP)})
    write_files(project, {"db.local": ""})
    monkeypatch.setenv("SHOP_REGION", "eu")
    lacking = {"file": "cat db.local", "variable": "python -c 'import os; os.environ[\"SHOP_REGION\"]'"}
    jobs = [
        task(project, name, "touch a", goal="Make the tests pass", done_when=it)
        for name, it in lacking.items()
    ]
    found = run_here(*jobs, task(project, "skips", "touch a", done_when="python -m unittest"))
    assert set(states(found).values()) == {"unverified"}
    assert "`copy: [db.local]`" in found["tasks"][0]["reason"]
    assert "`pass_env: [SHOP_REGION]`" in found["tasks"][1]["reason"]
    assert not [event for event in events("moved") if event.get("cause") == "repair"]
    text = invoke("report")
    assert "2 of 3 tests were skipped" in text.partition("\n## ")[0] and "meant to make it pass" not in text


@needs_sandbox
@needs(shutil.which("direnv"), "direnv")
def test_trust_and_cached_tools_are_the_users_and_no_more(project, tmp_path):
    commit_files(project, {".envrc": "export MODE=test\n"})
    write_files(Path.home(), {".cache/ms-playwright/chromium-1/chrome": "", ".cache/private/token": ""})
    state = Path.home() / ".local/state/mise/trusted-configs"
    browser = "$XDG_CACHE_HOME/ms-playwright/chromium-1"
    tools = f"test -f {browser}/chrome && ! touch {browser}/x && test ! -e {Path.home()}/.cache/private"
    checks = [tools, "direnv exec . printenv MODE", 'test "$MISE_TRUSTED_CONFIG_PATHS" = "$PWD"']

    def passes():
        [found] = run_here(task(project, "t", "touch a", done_when=checks), sandbox="on")["tasks"]
        return [check["passed"] for check in found["verdict"]["checks"]]

    assert passes() == [True, False, False]
    subprocess.run(["direnv", "allow"], cwd=project, check=True)
    state.mkdir(parents=True)
    (state / "shop").symlink_to(project)
    assert passes() == [True, True, True]
