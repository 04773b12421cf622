"""`start` and `add` with no terminal."""

import pytest

from tests.bedtime.evenings import confirmed
from tests.support.nights import events, mandate, needs_sandbox, states, task, wait_for_rest
from tests.support.orca import app as orca
from tests.support.repos import commit_files, git, make_repo, write_files
from tests.teamflow.kit import make_project


@pytest.fixture
def described(quick):
    """Gives a project defaults with a command as its worker, so that no login is needed."""

    def describe(project):
        write_files(
            project, {".surrogate/project.yaml": "agent: {command: [touch, made]}\ndone_when: 'true'\n"}
        )
        quick("prefs", "accept", project, "--yes")

    return describe


def test_without_yes_it_reads_back_and_starts_nothing(project, quick, tmp_path):
    file = mandate(task(project, "a", f"touch {tmp_path}/worked", setup=f"touch {tmp_path}/set-up"))
    said = quick("start", "--mandate", file, "--until", "7am", "--budget", "$5", code=2)
    assert all(words in said for words in ("Red lines", "07:00", "$5.00", "--yes", "surrogate init"))
    assert not events() and not list(tmp_path.glob("[ws][oe][rt]*"))
    assert git(project, "branch", "--list", "night/*") == ""


def test_with_yes_the_mandate_is_kept_and_failing_checks_only_warn(project, quick, described):
    described(project)
    worker = task(project, "a", "sleep 60", goal="Delete the file src/app.py", done_when="echo broken; false")
    unchecked = task(project, "b", "true", done_when=[], depends_on="a")
    said = quick("start", "--mandate", mandate(worker, unchecked, judge="agent", until="3h"), "--yes")
    assert "a got going: its program is running" in said
    assert (
        "already fails in shop: broken" in said and "there is no judge" in said and "--allow-delete" in said
    )
    kept = confirmed()
    assert (kept["until"], kept["grants"], kept["on_hold"], kept["pass_env"]) == ("3h", [], "stop", [])
    assert [(t["lift"], t["done_when"]) for t in kept["tasks"]] == [([], ["echo broken; false"]), ([], [])]
    assert any("already fails" in warning for warning in events("night_opened")[0]["warnings"])


def test_a_worker_that_cannot_run_is_reported(project, quick):
    file = mandate(task(project, "a", "echo no such model >&2; exit 9"))
    said = quick("start", "--mandate", file, "--yes", code=1)
    assert "no worker got going" in said and "no such model" in said


@pytest.mark.parametrize(
    ("keys", "flags", "code", "cause"),
    [
        ({"grants": [{"point": "irreversible", "answer": "yes"}]}, [], 2, "grant 1 can never apply"),
        ({}, ["--answer", "What then?", "git push to origin"], 2, "red line `push`"),
        ({}, ["--setup", "echo no network; exit 1"], 1, "no network"),
        ({}, ["--agent", "claude"], 1, "claude auth login"),
        ({}, ["--metered"], 2, "no key"),
        ({}, ["--until", "7"], 2, "--until"),
        ({}, ["--budget", "lots"], 2, "--budget"),
        ({}, ["Also this"], 2, "its own tasks"),
    ],
)
def test_what_would_waste_the_night_is_refused(project, quick, keys, flags, code, cause):
    file = mandate(task(project, "a", "true"), **keys)
    assert cause in quick("start", "--mandate", file, "--yes", *flags, code=code)
    assert not events()


def test_a_key_in_the_shell_is_never_used_unasked(project, quick, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert "--metered" in quick("start", "Add it", "--project", project, "--yes", "--no-sandbox", code=1)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "queue is empty"),
        (["Add it"], "not in a git repository"),
        ([" "], "empty"),
        (["todo.md"], "cannot be read"),
    ],
)
def test_a_goal_that_cannot_be_placed(quick, args, cause):
    assert cause in quick("start", *args, "--yes", code=2)


@needs_sandbox
def test_a_rehearsal_is_remembered_until_a_lock_file_changes(project, quick, home):
    count = 'mkdir -p "$XDG_CACHE_HOME"; echo once >> "$XDG_CACHE_HOME/count"; test ! -e uncommitted'
    write_files(project, {"uncommitted": "", ".gitignore": "uncommitted\n"})
    file = mandate(task(project, "a", "true", setup=count), sandbox="on")

    def rehearsals(files):
        commit_files(project, files)
        assert "Set-up and checks of shop pass" in quick("start", "--mandate", file, code=2)
        return (home / "caches/xdg/count").read_text().count("once")

    assert [rehearsals(files) for files in ({"uv.lock": "1"}, {"a.py": ""}, {"uv.lock": "2"})] == [1, 1, 2]


def test_the_queue_spans_projects_and_empties_only_when_the_night_starts(
    project, quick, described, tmp_path, monkeypatch
):
    blog = make_repo(tmp_path / "blog", {"TODO.md": "- [x] Old\n- [ ] 添加评论\n- [ ] Wrong\n"})
    described(project), described(blog)
    quick("add", blog / "TODO.md")
    monkeypatch.chdir(project / "src")
    quick("add", "Add", "CSV", "export")
    assert "Wrong" not in quick("add", "--remove", 2)
    quick("add", "--remove", 3, code=2)
    monkeypatch.chdir(tmp_path)
    quick("start", "--no-sandbox", code=2)
    assert "2. Add CSV export" in quick("add")

    quick("start", "--no-sandbox", "--yes", "--in-order")
    assert list(states(wait_for_rest()).values()) == ["done", "done"]
    first, second = confirmed()["tasks"]
    assert [(t["project"], t["goal"]) for t in (first, second)] == [
        (str(blog), "添加评论"),
        (str(project), "Add CSV export"),
    ]
    assert second["depends_on"] == [first["id"]]
    assert "empty" in quick("add")


@needs_sandbox
def test_the_skills_markdown_mandate_starts_an_orca_worker(quick, tmp_path):
    root = make_project().resolve()
    text = f"## 任务\n- 项目空间：{root}\n- change：renewal\n- 完成标准：Finish the renewal\n"
    write_files(
        tmp_path, {"mandate.md": text + "## 逐点授权\n| 决策点 | 授权 | 条件 |\n| DP-0 | 代答 | 沿用 |\n"}
    )
    with orca.stand_in(root, {"Finish the renewal": [orca.done()]}):
        said = quick("start", "--mandate", "mandate.md", "--yes")
        wait_for_rest()
    assert "renewal got going" in said
    assert (confirmed()["catalog"], confirmed()["tasks"][0]["agent"]) == ("team-flow", "orca")
