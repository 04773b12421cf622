"""Trees in a whole night: unusual repositories, and trees that are gone or out of date."""

import shutil

from surrogate.core.night.events import Revised
from surrogate.store.journal import Journal
from surrogate.workspace import confined_git
from surrogate.workspace.tree import Tree
from tests.support.nights import ASK, events, invoke, report, run_here, states, task
from tests.support.repos import commit_files, git, make_repo

GRANTS = [{"point": "naming", "answer": "red"}]
PAINT = f'touch before; colour=$({ASK} --point naming); touch "on-$colour"'


def run(*tasks):
    return run_here(*tasks, grants=GRANTS)


def resumed(*command):
    invoke(*command, "--no-resume")
    invoke("resume")
    return report()


def added(project, branch):
    return git(project, "diff", "--name-only", "main", branch).split()


def test_a_project_with_a_submodule_whose_commits_would_ask_for_a_passphrase(project, tmp_path):
    library = make_repo(tmp_path / "library", {"library.txt": "books"})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor")
    commit_files(project, {})
    signer = tmp_path / "signer"
    signer.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked; exit 1\n")
    signer.chmod(0o755)
    for where in ("--global", "--local"):
        git(project, "config", where, "commit.gpgsign", "true")
        git(project, "config", where, "gpg.program", str(signer))
    script = "cp vendor/library.txt own; git add own; git commit -qm Own; touch left"
    (work,) = run(task(project, "one", script, done_when="grep -q books vendor/library.txt"))["tasks"]
    assert (work["state"], added(project, work["branch"])) == ("done", ["left", "own"])
    assert not (tmp_path / "asked").exists()
    assert git(project, "config", "commit.gpgsign") == "true"


def test_work_done_while_the_user_is_on_its_branch_is_kept_by_a_rewind(project):
    night = run(task(project, "badge", f'colour=$({ASK}); touch "on-$colour"'))
    hold, branch = night["holds"][0]["id"], night["tasks"][0]["branch"]
    git(project, "switch", "-q", branch)
    (badge,) = resumed("answer", hold, "red")["tasks"]
    assert (badge["state"], added(project, branch)) == ("paused", []) and "checked out" in badge["reason"]
    git(project, "switch", "-q", "main")
    assert states(resumed("overturn", hold, "blue")) == {"badge": "done"}
    assert (added(project, branch), added(project, f"{branch}.overturned-1")) == (["on-blue"], ["on-red"])


def test_overturning_in_a_tree_that_is_gone_starts_the_task_afresh(project):
    night = run(task(project, "badge", PAINT))
    shutil.rmtree(night["tasks"][0]["worktree"])
    (badge,) = resumed("overturn", night["decisions"][0]["id"], "blue")["tasks"]
    assert (badge["state"], added(project, badge["branch"])) == ("done", ["before", "on-blue"])
    assert added(project, f"{badge['branch']}.overturned-1") == ["before", "on-red"]


def test_a_tree_that_was_half_made_again_is_not_taken_for_the_work(project, monkeypatch):
    night = run(task(project, "badge", f"[ -e early ] && touch late || touch early; {PAINT}"))
    shutil.rmtree(night["tasks"][0]["worktree"])
    create = Tree.create

    async def create_half(tree, commit, branch):
        monkeypatch.setattr(Tree, "create", create)
        await create(tree, commit, branch)
        (tree.path / "early").unlink()
        raise OSError("cut short")

    monkeypatch.setattr(Tree, "create", create_half)
    (badge,) = resumed("revise", "badge", "Once more")["tasks"]
    assert added(project, badge["branch"]) == ["before", "early", "late", "on-red"]
    # The checkpoint went with the first tree.
    assert states(resumed("overturn", night["decisions"][0]["id"], "blue")) == {"badge": "done"}


def test_an_upstream_that_is_revised_while_a_dependant_s_tree_is_made_is_waited_for(project, monkeypatch):
    write = Journal.write

    def write_and_revise(journal, event):
        write(journal, event)
        if (event.type, event.task) == ("tree_requested", "below") and not events("revised"):
            write(journal, Revised(task="top", text="Again", actor="user"))

    monkeypatch.setattr(Journal, "write", write_and_revise)
    night = run(
        task(project, "top", "echo run >> top"), task(project, "below", "cat top* > below", depends_on="top")
    )
    assert states(night) == {"top": "done", "below": "done"}
    assert git(project, "show", f"{night['tasks'][1]['branch']}:below") == "run\nrun"


def test_a_git_hook_that_hangs_meets_its_deadline_and_the_work_is_kept(project, monkeypatch):
    hook = project / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\nexec sleep 600\n")
    hook.chmod(0o755)
    with_hooks = confined_git.ConfinedGit.with_hooks

    async def impatient(*args, **keys):
        with monkeypatch.context() as patch:
            patch.setattr(confined_git, "GIT_SECONDS", 0.5)
            return await with_hooks(*args, **keys)

    monkeypatch.setattr(confined_git.ConfinedGit, "with_hooks", impatient)
    night = run_here(task(project, "one", "touch x"), limits={"repairs": 0})
    assert "did not finish" in night["holds"][0]["question"]
    assert added(project, night["tasks"][0]["branch"]) == ["x"]
