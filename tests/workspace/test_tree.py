import shutil

import pytest

from surrogate.workspace.project import BranchInUse, GitError, Project
from surrogate.workspace.tree import Tree
from tests.support.nights import needs_sandbox
from tests.support.repos import commit_files, git, make_repo, write_files

pytestmark = needs_sandbox

BRANCH = "night/n/one"


def hook(folder, body, name="pre-commit"):
    write_files(folder, {name: f"#!/bin/sh\n{body}\n"})
    (folder / name).chmod(0o755)


@pytest.mark.parametrize("sandboxed", [True, False])
async def test_work_reaches_the_project_and_nothing_else_changes(make_tree, work, tmp_path):
    project = make_repo(tmp_path / "商店 a", {"a.txt": "a\n", "说明 1.md": "hi\n"})
    git(project, "tag", "v1")
    write_files(project, {"a.txt": "dirty\n", "new.txt": "mine\n"})
    git(project, "add", "new.txt")
    before = (project / ".git/index").read_bytes(), git(project, "rev-parse", "main")
    tree = await make_tree(project=project)
    assert await work(tree, "git remote; cat a.txt; git describe --tags; git diff main") == "a\nv1"
    await work(
        tree, "git checkout -q --detach; echo 1 > '新 file'; git add .; git commit -qm one; echo 2 > b"
    )
    assert await tree.has_uncommitted()
    done = await tree.commit("# Rest", hooks=True)
    assert (done.rejected, await tree.has_uncommitted()) == (None, False)
    assert await tree.commit("Nothing", hooks=True) == done
    assert await tree.publish(BRANCH) == done.commit == await tree.head()
    assert git(project, "log", "--format=%s|%an", f"main..{BRANCH}") == "# Rest|Test\none|Test"
    assert git(project, "show", f"{BRANCH}:新 file") == "1"
    assert ((project / ".git/index").read_bytes(), git(project, "rev-parse", "main")) == before
    git(project, "fsck", "--strict")


async def test_create_replaces_a_half_made_tree(make_tree, make_run_config):
    write_files(make_run_config().cwd, {".git/index.lock": "", "locked/half": ""})
    (make_run_config().cwd / "locked").chmod(0o500)
    tree = await make_tree()
    assert sorted(path.name for path in tree.path.iterdir()) == [".git", "README.md", "src"]
    await tree.remove()
    assert not tree.path.exists()


@pytest.mark.parametrize("kind", ["linked", "borrowing", "shallow", "sha256"])
async def test_other_kinds_of_checkout(kind, make_tree, work, project, tmp_path):
    other = tmp_path / "other"
    commit_files(project, {"second": "2"})
    if kind == "linked":
        git(project, "worktree", "add", "-q", str(other))
    elif kind == "sha256":
        git(tmp_path, "init", "-q", "--object-format=sha256", str(other))
        commit_files(other, {"second": "2"})
    else:
        how = ["--shared", str(project)] if kind == "borrowing" else ["--depth=1", project.as_uri()]
        git(tmp_path, "clone", "-q", *how, str(other))
    tree = await make_tree(project=other)
    await work(tree, "git log > log; cp second third")
    await tree.commit("Work", hooks=False)
    await tree.publish(BRANCH)
    assert git(other, "show", f"{BRANCH}:third") == "2"


async def test_submodules_come_from_the_checkout(make_tree, work, project, tmp_path):
    add = ("-c", "protocol.file.allow=always", "submodule")
    inner, library = (make_repo(tmp_path / name, {f"{name}.txt": name}) for name in ("inner", "library"))
    git(library, *add, "add", "-q", str(inner), "inner")
    commit_files(library, {})
    git(project, *add, "add", "-q", str(library), "vendor/the lib")
    git(project, *add, "update", "-q", "--init", "--recursive")
    base = commit_files(project, {})
    for origin in (inner, library):
        shutil.rmtree(origin)
    tree = await make_tree()
    command = "git submodule -q update --init --recursive; cat vendor/*/library.txt vendor/*/inner/inner.txt"
    assert await work(tree, command) == "libraryinner"
    assert (await tree.commit("Nothing", hooks=False)).commit == base
    await tree.restore(base)
    assert await work(tree, command) == "libraryinner"
    await work(tree, "echo changed | tee vendor/*/library.txt")
    assert "vendor/the lib" in (await tree.commit("Work", hooks=True)).rejected


async def test_copied_files_are_never_committed(make_tree, work, project):
    commit_files(project, {"conf/tracked": "base"})
    secrets = {".env": "s3cret", "conf/a [1].local": "s3cret", "keys/deep/k": "s3cret", "x.pem": "s3cret"}
    write_files(project, {**secrets, "conf/tracked": "dirty"})
    tree = await make_tree(copy=[".env", "conf", "keys/", "*.pem", "absent"])
    assert {name: (tree.path / name).read_text() for name in secrets} == secrets
    assert not await tree.has_uncommitted()
    first = await work(tree, "touch conf/new; git add .; git commit -qm clean; git rev-parse HEAD")
    await work(tree, "touch b; git add -f .env b keys; git commit -qm leak; touch c; git add -f conf x.pem")
    await tree.commit("Rest", hooks=False)
    await tree.publish(BRANCH)
    assert "s3cret" not in git(project, "log", "-p", BRANCH)
    assert git(project, "log", "--format=%s", f"{first}..{BRANCH}") == "Rest\nleak"
    assert git(project, "diff", "--name-only", "main", BRANCH).split() == ["b", "c", "conf/new"]
    await work(tree, "git add -f .env")
    await tree.restore(first)
    assert (tree.path / ".env").read_text() == "s3cret"


async def test_a_committed_link_does_not_lead_a_copy_out_of_the_tree(make_tree, work, project, tmp_path):
    write_files(project, {"conf/local": "mine"})
    (outside := tmp_path / "outside").mkdir()
    tree = await make_tree()
    await work(tree, f"ln -s {outside} conf")
    await tree.commit("Link", hooks=False)
    await make_tree("check", copy=["conf/local"], commit=await tree.publish(BRANCH))
    assert not list(outside.iterdir())
    with pytest.raises(GitError, match="below the project"):
        await make_tree(copy=["../user/.gitconfig"])


async def test_excludes_come_along(make_tree, work, project, tmp_path):
    write_files(tmp_path, {"shop/.git/info/exclude": "*.mine", "user/.config/git/ignore": "*.global"})
    tree = await make_tree()
    await work(tree, "touch a.mine b.global")
    assert not await tree.has_uncommitted()


@pytest.mark.parametrize("folder", [".git/hooks", ".husky/_"])
async def test_a_refusing_hook_keeps_the_work(folder, make_tree, work, project):
    hook(project / folder, "! grep -q bad a || { echo a is bad; exit 3; }")
    if folder != ".git/hooks":
        git(project, "config", "core.hooksPath", folder)
    tree = await make_tree()
    base = await tree.head()
    await work(tree, "echo bad > a")
    done = await tree.commit("Work", hooks=True)
    assert (done.commit, done.rejected, (tree.path / "a").read_text()) == (base, "a is bad", "bad\n")
    assert (await tree.commit("Work", hooks=False)).commit != base
    assert await work(tree, "git diff --name-only main") == "a"


async def test_a_hook_that_mends_the_files_gets_a_second_try(make_tree, work, project):
    hook(project / ".git/hooks", "grep -q tidy a || { echo tidy > a; exit 1; }")
    tree = await make_tree()
    await work(tree, "echo messy > a; git config commit.gpgsign true; git config gpg.program false")
    assert (await tree.commit("Work", hooks=True)).rejected is None
    assert await work(tree, "git show HEAD:a") == "tidy"


async def test_merge_conflict_abort_and_resolve(make_tree, work):
    one, two = await make_tree(), await make_tree("two")
    for tree in (one, two):
        await work(tree, f"echo {tree.path.name} > '甲 乙.txt'")
        own = (await tree.commit("Work", hooks=False)).commit
    other = await one.publish(BRANCH)
    assert await two.merge(other) == ("甲 乙.txt",)
    await two.abort_merge()
    assert (await two.head(), await two.has_uncommitted()) == (own, False)
    await two.merge(other)
    assert "甲 乙.txt" in (await two.commit("Merge", hooks=True)).rejected
    during = await two.checkpoint("during")
    await two.restore(own)
    await two.restore(during)
    await work(two, "echo two > 甲*")
    assert (await two.commit("Merge", hooks=True)).rejected is None
    assert (await work(two, "git rev-parse HEAD^@")).split() == [own, other]
    assert await two.merge(other) == ()
    with pytest.raises(GitError):
        await two.merge("0" * 40)


async def test_publish_rewinds_but_never_over_the_user(make_tree, work, project):
    tree = await make_tree()
    base = await tree.head()
    await work(tree, "touch a")
    ahead = (await tree.commit("Work", hooks=False)).commit
    await tree.publish(BRANCH)
    assert await tree.publish(BRANCH, base) == git(project, "rev-parse", BRANCH) == base
    git(project, "switch", "-q", BRANCH)
    with pytest.raises(BranchInUse, match="checked out"):
        await tree.publish(BRANCH)
    theirs = commit_files(project, {"mine": "1"})
    git(project, "switch", "-q", "main")
    with pytest.raises(BranchInUse, match="did not make"):
        await tree.publish(BRANCH, ahead)
    with pytest.raises(GitError, match="not under night/"):
        await tree.publish("main")
    assert git(project, "rev-parse", BRANCH, "main").split() == [theirs, base]


async def test_malformed_objects_are_refused(make_tree, work, project):
    tree = await make_tree()
    entry = "printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:src)"
    await work(tree, f"git update-ref HEAD $(git commit-tree -p HEAD -m x $({entry} | git mktree))")
    with pytest.raises(GitError, match=r"\.git"):
        await tree.publish(BRANCH)
    assert git(project, "branch", "--list", "night/*") == ""


async def test_checkpoint_and_restore(make_tree, work):
    tree = await make_tree()
    await work(
        tree, "echo 1 > staged; git add staged; echo 2 > '未 tracked'; echo 3 >> README.md; rm src/app.py"
    )
    index, head, files = (tree.path / ".git/index").read_bytes(), await tree.head(), await tree.fingerprint()
    point = await tree.checkpoint("d 1..lock")
    assert ((tree.path / ".git/index").read_bytes(), await tree.head()) == (index, head)
    await work(
        tree, "echo out > .gitignore; touch out later; git add .; git commit -qm later; echo 4 > loose"
    )
    await work(tree, "git reflog expire --expire=now --all; git gc -q --prune=now")
    assert await tree.fingerprint() != files
    await tree.restore(point)
    assert (await tree.head(), await tree.fingerprint()) == (head, files)
    status = await work(tree, "git -c core.quotePath=false status --porcelain")
    assert status.split("\n") == ["M README.md", " D src/app.py", "?? staged", '?? "未 tracked"']
    assert await work(tree, "git log --all --format=%h -- loose")
    await tree.restore(head)
    assert not await tree.has_uncommitted()


async def test_a_checkpoint_works_beside_a_locked_index_and_an_empty_repository(make_tree, work):
    tree = await make_tree()
    await work(tree, "touch a .git/index.lock; git init -q nested")
    assert "a" in (await work(tree, f"git ls-tree --name-only {await tree.checkpoint('x')}")).split()
    with pytest.raises(GitError, match=r"index\.lock"):
        await tree.commit("Work", hooks=False)
    await tree.clear_stale_locks()
    assert "nested" in (await tree.commit("Work", hooks=True)).rejected
    assert (await tree.commit("Work", hooks=False)).rejected is None
    assert await work(tree, "git diff --name-only main HEAD") == "a"


async def test_revert_paths(make_tree, work):
    tree = await make_tree()
    base = await tree.head()
    await work(
        tree, "git mv src/app.py app.py; echo x > README.md; touch '*' kept; git commit -qam x; touch new"
    )
    await tree.revert_paths(base, ["src/app.py", "app.py", "README.md", "*", "new", *map(str, range(9001))])
    await tree.commit("Revert", hooks=False)
    assert await work(tree, f"git diff --name-only {base}") == "kept"


@pytest.mark.parametrize("sandboxed", [False])
async def test_a_tree_without_its_git_folder_is_not_taken_for_one_above(make_tree, home):
    tree = await make_tree()
    git(home, "init", "-q")
    commit_files(home, {"dotfile": ""})
    shutil.rmtree(tree.path / ".git")
    with pytest.raises(GitError, match="not a git repository"):
        await tree.commit("Work", hooks=False)


@pytest.mark.parametrize("linked", [False, True])
async def test_a_task_in_place(linked, launcher, make_run_config, work, project, tmp_path):
    checkout = tmp_path / "linked" if linked else project
    if linked:
        git(project, "worktree", "add", "-q", str(checkout))
    tree = Tree(launcher, make_run_config(project=checkout, tree=checkout), Project(launcher, checkout))
    await work(tree, "touch a; ! git config core.fsmonitor x; ! touch $(git rev-parse --git-path hooks)/x")
    assert not (project / ".git/hooks/x").exists()
    assert "fsmonitor" not in (project / ".git/config").read_text()
    await tree.checkpoint("x")
    done = await tree.commit("Work", hooks=True)
    assert await tree.publish(BRANCH) == done.commit == git(checkout, "rev-parse", "HEAD")
    for action in (tree.remove(), tree.create("HEAD", BRANCH)):
        with pytest.raises(GitError, match="your own checkout"):
            await action
    assert (checkout / "a").exists()
