import asyncio
from datetime import UTC, datetime

import pytest
import tzlocal

from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.store.home import Home
from surrogate.tasks.copied_databases import databases_of
from surrogate.tasks.plan import plan_night
from surrogate.workspace.launcher import Launcher
from tests.support.cli import surrogate
from tests.support.repos import commit_files, git, make_repo, write_files

NOW = datetime(2026, 10, 24, 22, 30, tzinfo=UTC)
TASK = "tasks:\n  - id: csv\n    project: shop\n    goal: Add CSV export\n"
OWN_FILES = {
    ".surrogate/project.yaml": "done_when: make test\nsetup: make\n",
    ".surrogate/preferences/team.yaml": "preferences: {id: tabs, situation: Indenting, prefer: Tabs}\n",
}


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        tzlocal.reload_localzone()

    move_to("UTC")
    yield move_to
    move_to("UTC")


@pytest.fixture
def plan(saved, home, zone):
    async def planned(source):
        async with Launcher() as launcher:
            return await plan_night(Home(home), source, launcher, NOW)

    return lambda source=TASK: asyncio.run(planned(saved(source) if isinstance(source, str) else source))


def test_the_night_is_in_the_users_zone_and_nothing_is_written(plan, project, home, zone):
    zone("Europe/Berlin")
    opened = plan("until: 7am\n" + TASK).opened
    assert (opened.night, opened.until.isoformat()) == ("2026-10-25", "2026-10-25T07:00:00+01:00")
    assert opened.bases == {"csv": git(project, "rev-parse", "HEAD")}
    assert not home.exists() and git(project, "status", "--porcelain") == ""


def test_bases_subfolders_and_dependencies_across_projects(plan, project, tmp_path):
    old = git(project, "rev-parse", "HEAD")
    git(project, "tag", "-am", "v1", "v1")
    commit_files(project, {"b": "b"})
    other = make_repo(tmp_path / "我的 项目", {"a": "a"})
    text = (
        TASK.replace("shop", "shop/src")
        + "    base: v1\n  - {project: 我的 项目, goal: Use it, depends_on: csv}\n"
    )
    opened = plan(text).opened
    assert [task.project for task in opened.mandate.tasks] == [str(project), str(other)]
    assert opened.bases["csv"] == old
    assert any("is part of" in warning for warning in opened.warnings)


def test_every_unusable_project_is_named_at_once(plan, refused, project, tmp_path):
    for folder in ("plain", "unborn", "shop/untracked"):
        (tmp_path / folder).mkdir()
    git(tmp_path / "unborn", "init", "-q")
    causes = {
        "gone": "does not exist",
        "shop/README.md": "not a folder",
        "plain": "not a git repository",
        "unborn": "no commit",
        "shop/untracked": "not a git repository",
        "shop, base: mian": "did you mean `main`",
        "shop, base: --all": "no branch or commit",
    }
    text = "until: 2020-01-01 07:00\ntasks:\n" + "".join(
        f"- {{goal: g, project: {name}}}\n" for name in causes
    )
    past, *problems = refused(plan, text)
    assert past.line == 1 and "not in the future" in past.what
    for line, (problem, cause) in enumerate(zip(problems, causes.values(), strict=True), 3):
        assert problem.line == line and cause in str(problem)


@pytest.mark.parametrize(
    "name", ["night", "night/2026-10-24", "night/2026-10-24/csv", "night/2026-10-24/csv/x"]
)
def test_a_branch_that_collides(plan, refused, project, name):
    git(project, "branch", name)
    (problem,) = refused(plan)
    assert problem.line == 2 and f"`{name}`" in problem.what and "branch -m" in problem.fix


def test_a_second_night_and_neighbouring_branches_do_not_collide(plan, project, saved):
    saved("{}\n", "home/state/decisions-2026-10-24.jsonl")
    for name in ("night/2026-10-24/csv", "night/2026-10-24.2/csv-2", "nightly"):
        git(project, "branch", name)
    assert plan().opened.night == "2026-10-24.2"


def test_a_task_in_place_needs_no_repository(plan, tmp_path):
    (tmp_path / "shop").mkdir()
    assert plan(TASK + "    agent: orca\n    on: box\n").opened.bases == {"csv": ""}


def test_a_mandate_made_in_code_gets_the_same_checks(plan, refused, project):
    task = {"id": "a", "project": str(project), "goal": "g"}
    assert plan(Mandate(tasks=(TaskSpec(**task),))).opened.mandate.tasks == (TaskSpec(**task),)
    (problem,) = refused(plan, Mandate(tasks=(TaskSpec(**task, depends_on=("a",)),)))
    assert "cycle" in problem.what and problem.file is None


def test_a_metered_key_is_capped_when_passed_and_mentioned_when_not(plan, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    kept_back = plan().opened
    assert kept_back.mandate.budget.usd is None
    assert any("ANTHROPIC_API_KEY is set" in warning for warning in kept_back.warnings)
    passing = "pass_env: ANTHROPIC_API_KEY\n" + TASK
    assert plan(passing).opened.mandate.budget.usd == 20
    assert plan(passing + "budget: {usd: 50}").opened.mandate.budget.usd == 50


def test_grants_that_could_never_apply(plan, project):
    planned = plan(TASK + "grants: [{point: docs, answer: brief}, {point: irreversible, answer: yes}]")
    assert list(planned.dead_grants) == [2]
    assert any(warning.startswith("grant 2 can never") for warning in planned.opened.warnings)


def test_a_projects_files_count_only_as_accepted(plan, project):
    commit_files(project, OWN_FILES)
    assert "done_when: make test" in surrogate("prefs", "accept", project, input="y\n", code=2).stdout
    ignored = plan().opened
    assert ignored.mandate.tasks[0].done_when == () and not ignored.library.entries
    assert sum("surrogate prefs accept" in warning for warning in ignored.warnings) == 2

    surrogate("prefs", "accept", "--yes", cwd=project / "src")
    write_files(project, {".surrogate/project.yaml": "done_when: uncommitted\n"})
    opened = plan(TASK + "    setup: []\n").opened
    assert (opened.mandate.tasks[0].done_when, opened.mandate.tasks[0].setup) == (("make test",), ())
    assert [(entry.id, entry.project) for entry in opened.library.entries] == [("tabs", str(project))]
    assert opened.warnings == ()

    commit_files(project, {".surrogate/project.yaml": "not even: [yaml"})
    changed = plan().opened
    assert changed.mandate.tasks[0].done_when == () and len(changed.library.entries) == 1
    assert "project.yaml:1" in surrogate("prefs", "accept", project, "--yes", code=2).stderr


def test_accepted_defaults_count_before_they_are_committed(plan, project):
    write_files(project, {".surrogate/project.yaml": "done_when: make test\r\n"})
    surrogate("prefs", "accept", project, "--yes")
    write_files(project, {".surrogate/project.yaml": "done_when: edited since\n"})
    assert plan().opened.mandate.tasks[0].done_when == ("make test",)
    (project / ".surrogate/project.yaml").unlink()
    surrogate("prefs", "accept", project)
    assert plan().opened.mandate.tasks[0].done_when == ()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("URL=postgres://me:hun@ter/2@db.prod:5432/shop?ssl=1", ["postgres://db.prod:5432/shop"]),
        ("URL='mysql://me:hun ter@db/shop'", ["mysql://me"]),
        ("url: jdbc:sqlserver://db:1433;user=sa;password=hun@ter", ["jdbc:sqlserver://db:1433"]),
        (
            '{"a":"redis://:hunter@cache/0","b":"mongodb+srv://m/x","c":"a@b"}',
            ["redis://cache/0", "mongodb+srv://m/x"],
        ),
        ("DB_HOST=db.prod\nDB_PASSWORD=hunter\nPGDATABASE=shop", ["DB_HOST=db.prod", "PGDATABASE=shop"]),
        ("# URL=postgres://old/shop\nSITE=https://me:hunter@example.invalid", []),
    ],
)
def test_databases_are_named_without_passwords(saved, tmp_path, line, named):
    saved(line, "conf/.env")
    task = TaskSpec(id="a", project=str(tmp_path), goal="g", copy=("conf",))
    assert databases_of(task) == tuple(f"conf/.env: {name}" for name in named)


def test_check_reads_back_and_runs_nothing(saved, project, home, tmp_path):
    write_files(project, {".env": "DATABASE_URL=postgres://me:hunter22@db.prod/shop\n"})
    mandate = saved(
        "until: 2999-01-31 07:00\nsandbox: off\nmcp: github\nbudget: {usd: 5}\n"
        "red_lines: no billing changes\n"
        'grants: {about: date format, answer: "ISO\\e[2J\\nWarnings"}\n'
        f"{TASK}    copy: [.env, .envrc]\n    setup: touch {tmp_path}/ran\n    env: {{TOKEN: hunter23}}\n"
    )
    shown = surrogate("check", mandate, env={"TZ": "CST-8"}).stdout
    for expected in (
        *("csv: Add CSV export", "1. date format: ISO", "- no billing changes", "$5.00", "Billing", "github"),
        *("2999-01-31 07:00 (UTC+0800)", "postgres://db.prod/shop", "stay behind", "uncommitted changes now"),
        *("OFF", "`copy` names .envrc", "library is empty", "Claude Code is not logged in"),
    ):
        assert expected in shown
    assert "hunter" not in shown and "\x1b" not in shown and shown.count("\nWarnings") == 1
    assert not (tmp_path / "ran").exists() and not home.exists()


def test_a_home_that_is_a_file_is_named(saved, home):
    home.touch()
    assert f"the home {home} is a file" in surrogate("run", saved(TASK), code=2).stderr


def test_check_exits_2_with_file_line_and_fix(saved):
    done = surrogate("check", saved(TASK + "paralel: 2\n"), code=2)
    assert "mandate.yaml:5: unknown key `paralel`\n  Fix: did you mean `parallel`?" in done.stderr
    assert "cannot be read" in surrogate("check", "gone.yaml", code=2).stderr


def test_the_read_back_says_once_what_tasks_share(saved, project):
    tasks = "".join(
        f"  - {{id: t{n}, project: shop, goal: Goal {n}, done_when: make test}}\n" for n in range(7)
    )
    odd = "  - {id: odd, project: shop, goal: Goal, done_when: make test, setup: make}\n"
    shown = surrogate("check", saved(f"judge: none\ntasks:\n{tasks}{odd}")).stdout
    own, _, shared = shown.partition("Each of these 8:")
    assert own.endswith("  odd: Goal\n    setup       make\n  ") and len(own.splitlines()) == 13
    assert shown.count("make test") == shared.count("make test") == 1 and "/TASK, from HEAD" in shared
