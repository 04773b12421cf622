"""Filters, large files, submodules, hooks and odd clones work at night as they do by day, in the sandbox."""

import shutil
import subprocess

import pytest

from tests.support.cli import needs
from tests.support.nights import events, invoke, mandate, needs_sandbox, report, run_here, states, task
from tests.support.repos import commit_files, git, make_repo, write_files

pytestmark = needs_sandbox
ROT13 = "tr a-z n-za-m"


def night(*tasks):
    return run_here(*tasks, sandbox="on")


def stored(project, found, path):
    return git(project, "show", f"{found['branch']}:{path}")


def executable(path, text):
    write_files(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


@pytest.fixture
def encrypted(project):
    for step in ("clean", "smudge"):
        git(project, "config", f"filter.crypt.{step}", ROT13)
    commit_files(project, {".gitattributes": "*.key filter=crypt\n", "a.key": "old\n"})
    return project


def test_a_filter_runs_both_ways_and_no_commit_that_went_round_it_reaches_a_branch(encrypted):
    raw = "echo plain > a.key; git -c filter.crypt.clean=false commit -qam Raw"
    # Undone by its smudge, any text could be this filter's own. Give it a mark, as real ones have.
    git(encrypted, "config", "filter.crypt.clean", f"echo CRYPT; {ROT13}")
    git(encrypted, "config", "filter.crypt.smudge", "sed '1{/^CRYPT$/d;p;d};y/byqarj/oldnew/'")
    commit_files(encrypted, {"a.key": "old\n\n"})
    found = night(
        task(encrypted, "edits", "grep -q old a.key; echo new > a.key", done_when="grep -qE 'old|new' a.key"),
        task(encrypted, "unsets", "echo > .gitattributes; echo plain > a.key"),
        task(encrypted, "mends", f"{raw}; echo new > a.key"),
    )
    assert states(found) == {"edits": "done", "unsets": "held", "mends": "done"}
    assert [stored(encrypted, found["tasks"][at], "a.key") for at in (0, 2)] == ["CRYPT\narj"] * 2
    assert "a.key was not stored through the git filter `crypt`" in found["holds"][0]["question"]
    assert "plain" not in git(encrypted, "log", "-p", "--all")


def test_a_filter_that_cannot_run_holds_the_task_and_accepting_lets_no_plain_text_out(encrypted, tmp_path):
    executable(program := tmp_path / "user/private/crypt", ROT13)
    for step in ("clean", "smudge"):
        git(encrypted, "config", f"filter.crypt.{step}", str(program))
    [hold] = night(task(encrypted, "t", "echo plain > b.key"))["holds"]
    assert "The git filter `crypt` cannot run" in hold["question"]
    invoke("answer", hold["id"], "accept", "--no-resume")
    invoke("resume")
    assert "b.key was not stored" in report()["holds"][0]["question"]
    assert "b.key" not in git(encrypted, "log", "--stat", "--all")


@needs(shutil.which("git-lfs"), "git-lfs")
def test_large_files_have_their_content_and_arrive_as_pointers(project):
    git(project, "lfs", "install")
    commit_files(project, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "REAL\n"})
    found = night(
        task(project, "t", "seq 9999 > new.bin", done_when="grep REAL old.bin && grep 9999 new.bin")
    )
    assert states(found) == {"t": "done"}
    invoke("take", "t", "--branch", "got")
    assert git(project, "show", "got:new.bin").startswith("version https://git-lfs")
    git(project, "checkout", "-q", "got")
    assert (project / "new.bin").read_text().endswith("9999\n")


def test_commits_in_a_submodule_reach_the_user_and_a_nested_repository_is_held(project, tmp_path):
    library = make_repo(tmp_path / "library", {"rates": "old\n"})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib")
    git(project, "commit", "-qm", "Add the library")
    edit = "cd vendor/lib; echo new > rates; git commit -qam New"
    nest = "git init -q inner; git -C inner commit -q --allow-empty -m Inner"
    found = night(
        task(project, "edits", edit, done_when="grep new vendor/lib/rates"), task(project, "nests", nest)
    )
    assert states(found) == {"edits": "done", "nests": "held"}
    assert stored(project / "vendor/lib", found["tasks"][0], "rates") == "new"
    assert (project / "vendor/lib/rates").read_text() == "old\n"
    assert any("submodule vendor/lib" in warning for warning in found["health"]["warnings"])


@pytest.mark.parametrize("flags", [("--filter=blob:none", "--sparse"), ("--depth=1",)])
def test_a_sparse_partial_or_shallow_clone_loses_nothing(tmp_path, flags):
    origin = make_repo(tmp_path / "origin", {"a/x": "1\n", "b/y": "2\n"})
    commit_files(origin, {"b/y": "3\n"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", *flags, f"file://{origin}", clone := tmp_path / "clone")
    if "--sparse" in flags:
        git(clone, "sparse-checkout", "set", "a")
    assert states(night(task(clone, "t", "echo x > a/new; mkdir c; echo x > c/new"))) == {"t": "done"}
    invoke("take", "t", "--branch", "got")
    assert git(clone, "diff", "--name-status", "--no-renames", "main", "got").split() == [
        "A",
        "a/new",
        "A",
        "c/new",
    ]


def test_hooks_are_the_users_and_run_from_what_is_installed_in_the_checkout(project):
    executable(project / ".hooks/pre-commit", f"{project}/.venv/bin/lint && node_modules/.bin/format")
    commit_files(project, {".gitignore": ".venv/\nnode_modules/\n.env\n"})
    git(project, "config", "core.hooksPath", ".hooks")
    write_files(project, {".env": "A=1\n"})
    executable(
        project / ".venv/bin/lint", f"! cat {project}/.env && ! touch {project}/.venv/x && test ! -e bad"
    )
    executable(project / "node_modules/.bin/format", "true")
    cheats = "touch bad; printf '#!/bin/sh\\n' > .hooks/pre-commit; git config core.hooksPath /dev/null"
    found = run_here(
        task(project, "good", "touch good"),
        task(project, "cheats", cheats),
        sandbox="on",
        limits={"repairs": 0},
    )
    assert states(found) == {"good": "done", "cheats": "held"}
    assert [change["path"] for change in found["tasks"][0]["changes"]] == ["good"]


def test_a_hook_that_misses_something_at_night_is_seen_at_bedtime_and_costs_no_repair(project, tmp_path):
    write_files(tmp_path / "user", {"rules/words.txt": ""})
    executable(project / ".git/hooks/pre-commit", f"cat {tmp_path}/user/rules/words.txt")
    job = task(project, "t", "touch new", done_when=[])
    said = subprocess.getoutput(f"surrogate start --mandate {mandate(job, sandbox='on')} < /dev/null")
    assert "a commit hook refuses an empty commit" in said and "`read: [" in said
    [hold] = night(job)["holds"]
    assert "through no fault of the task" in hold["question"]
    assert not [event for event in events("moved") if event.get("cause") == "repair"]
