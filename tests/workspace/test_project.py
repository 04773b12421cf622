import os

import pytest

from surrogate.core.work import FileChange
from surrogate.workspace.project import GitError, Project
from tests.support.repos import commit_files, git, write_files


async def test_reading_a_repository(launcher, project):
    repo = Project(launcher, project)
    first, second = git(project, "rev-parse", "HEAD"), commit_files(project, {"文 档/a b.md": "你好\n"})
    git(project, "tag", "main")
    assert await Project(launcher, project / "src").root() == project
    assert (await repo.current_branch(), await repo.branches()) == ("main", ("main",))
    assert [await repo.resolve(rev) for rev in ("HEAD", "nope", "--all")] == [second, None, None]
    assert await repo.tracked(second) == {"README.md", "src/app.py", "文 档/a b.md"}
    assert [await repo.read(second, path) for path in ("文 档/a b.md", "src", "nope")] == [
        "你好\n",
        None,
        None,
    ]
    assert (await repo.is_ancestor(first, second), await repo.is_ancestor(second, first)) == (True, False)
    with pytest.raises(GitError, match="nope"):
        await repo.is_ancestor("nope", first)
    git(project, "checkout", "-q", "--detach")
    assert await repo.current_branch() is None


async def test_what_is_no_repository(launcher, tmp_path, monkeypatch):
    assert await Project(launcher, tmp_path / "absent").root() is None
    assert await Project(launcher, tmp_path).root() is None
    git(tmp_path, "init", "-q", "empty")
    assert await Project(launcher, tmp_path / "empty").resolve("HEAD") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="cannot run git"):
        await Project(launcher, tmp_path).root()


async def test_looking_leaves_the_index_alone(launcher, project):
    repo, index = Project(launcher, project), (project / ".git/index").read_bytes()
    os.utime(project / "README.md", (1, 1))
    assert not await repo.is_dirty()
    write_files(project, {"new": ""})
    assert await repo.is_dirty()
    assert (project / ".git/index").read_bytes() == index


async def test_changes_and_patch(launcher, project):
    repo, lines = Project(launcher, project), "line\n" * 20
    base = commit_files(project, {":old": lines})
    (project / ":old").unlink()
    (project / "README.md").unlink()
    files = {"新\tname": lines + "more\n", "src/app.py": "a\nb\n", "*.bin": "\0"}
    commit = commit_files(project, files)
    git(project, "config", "diff.external", "false")
    assert set(await repo.changes(base, commit)) == {
        FileChange("*.bin", "added", 0, 0),
        FileChange("README.md", "deleted", 0, 1),
        FileChange("src/app.py", "modified", 2, 1),
        FileChange("新\tname", "renamed", 1, 0, ":old"),
    }
    patch = await repo.patch(base, commit, paths=["src/app.py"], limit=1000)
    assert patch.endswith("+a\n+b\n")
    assert "README" not in patch
    assert await repo.patch(base, commit, limit=5) == "diff…"


async def test_a_branch_that_the_user_made_is_not_overwritten(launcher, project):
    repo, first = Project(launcher, project), git(project, "rev-parse", "HEAD")
    git(project, "branch", "night/n/a", commit_files(project, {"a": ""}))
    with pytest.raises(GitError, match="did not make"):
        await repo.set_branch("night/n/a", first)
    with pytest.raises(GitError):
        await repo.set_branch("night/../main", first)
    assert git(project, "rev-parse", "main") != first
