"""How the verdict follows the policy, and what is on disk."""

import json
import os
from dataclasses import replace

import pytest

from surrogate.guard.policy import Policy
from surrogate.guard.vet import vet
from tests.support.repos import git, write_files


def test_a_policy_survives_json(policy, tmp_path):
    full = replace(policy, temp=tmp_path, scope=("src/**",), env={"A": "b"}, preexisting=frozenset({".env"}))
    assert Policy.from_json(full.to_json()) == full
    assert Policy.from_json(replace(policy, project=None).to_json()).project is None


def test_lift_opens_tracked_files_in_scope_and_nothing_else(line):
    lifted = {"lift_delete": True, "scope": ("src/**", "docs/**"), "protect": ("docs/guide.md",)}
    assert line("git rm src/util.py && rm -rf src && git reset --hard", **lifted) is None
    for command in ("rm README.md", "rm -rf docs", "rm -rf .", "git branch -D x", "rm ../repo/src/app.py"):
        assert line(command, **lifted) == "delete"


def test_protected_paths_cannot_be_written(line):
    assert line("echo x >> docs/guide.md", protect=("docs/**",)) == "tamper"
    assert line("cat docs/guide.md > notes.md", protect=("docs/**",)) is None


def test_a_copied_file_is_not_the_workers_own(line):
    assert line("rm .env") is None
    for command in ("rm .env", "git clean -fdX", "find . -name '.env*' -delete"):
        assert line(command, preexisting=frozenset({".env"}), lift_delete=True) == "delete"


@pytest.mark.parametrize(
    "command",
    [
        "dropdb shop_a",
        "psql -c 'drop database shop_a' postgres",
        'psql "$DATABASE_URL" -c "truncate orders"',
        "npx prisma migrate reset --force",
        "npm run db:reset",
    ],
)
def test_only_a_declared_database_may_be_reset(line, command):
    env = {"DATABASE_URL": "postgres:///shop_a"}
    assert line(command, env=env, databases=("shop_a",)) is None
    assert line(command, env=env, databases=("shop_b",)) == "delete"


def test_the_declared_database_does_not_cover_another(line):
    own = {"env": {"DATABASE_URL": "postgres:///shop_a"}, "databases": ("shop_a",)}
    assert line("DATABASE_URL=postgres:///shop rails db:reset", **own) == "delete"
    assert line("psql shop_a -c 'drop database shop'", **own) == "delete"


def test_a_tree_inside_the_home_is_the_tasks_and_the_rest_is_not(line, policy):
    home = policy.home
    inside = {"worktree": home / "worktrees/n/a", "temp": home / "tasks/n/a/tmp"}
    assert line('echo x > a.txt; echo x > "$TMPDIR/a"; rm -rf "$(mktemp -d)"', **inside) is None
    assert line("echo x > ../b/a.txt", **inside) == "outside"
    assert line('echo x > "$TMPDIR/../policy.json"', **inside) == "tamper"


def test_a_symlink_is_judged_by_where_it_leads(line, policy):
    (policy.worktree / "way").symlink_to(policy.project)
    (policy.worktree / "log").symlink_to(policy.home / "state/decisions.jsonl")
    assert line("echo x > way/README.md") == "outside"
    assert line("rm -rf way/") == "delete"
    assert line("echo x >> log") == "tamper"
    assert line("rm way log") is None


def test_package_scripts_are_followed(line, policy):
    scripts = {
        "test": "jest",
        "pretest": "rimraf dist $CACHE",
        "done": "npm test && npm run sync",
        "sync": "git",
        "postsync": "git push",
        "loop": "npm run loop",
        "tidy": "rm -rf",
        "release": "tsc -p .",
    }
    write_files(policy.worktree, {"package.json": "\ufeff" + json.dumps({"scripts": scripts})})
    assert line("npm test; yarn loop; npm run release; npm run tidy -- dist") is None
    assert line("cd src && pnpm done") == "push"
    assert line("npm run tidy -- src") == "delete"


def test_make_targets_are_followed(line, policy):
    makefile = "all: build sync\nbuild:\n\t@$(RM) -r ./$(OUT) dist\nsync:\n\t-git push\n"
    write_files(policy.worktree, {"Makefile": makefile})
    assert line("make build") is None
    assert line("make all") == line("make") == "push"


def test_git_aliases_are_followed(line, policy):
    git(policy.worktree, "config", "alias.up", '!f() { git push "$@"; }; f')
    git(policy.worktree, "config", "--global", "alias.nuke", "reset --hard")
    git(policy.worktree, "config", "alias.st", "status")
    assert [line("git up origin"), line("git nuke"), line("git st")] == ["push", "delete", None]


def test_the_branch_checked_out_by_an_earlier_call_counts(line, policy):
    git(policy.worktree, "switch", "-c", "develop")
    assert line("git merge night/task") == "land"
    assert line("git switch night/task && git merge develop") is None


def test_in_the_users_checkout_commits_pass_and_merges_do_not(line, policy):
    write_files(policy.project, {"draft.txt": "the user's", "dist/a.js": "built"})
    git(policy.project, "worktree", "add", "-q", ".worktrees/change")
    for branch in ("main", ""):
        here = {"worktree": policy.project, "project": None, "branch": branch, "in_place": True}
        assert line("git commit -am plan && rm -rf dist", **here) is None
        assert line("cd .worktrees/change && git merge main", **here) is None
        assert line("git merge change", **here) == "land"
        assert line("rm draft.txt", **here) == "delete"


def test_a_hostile_tree_neither_blocks_the_guard_nor_runs(line, policy, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", None)
    for name in ("package.json", ".gitignore", ".git"):
        (policy.worktree / name).unlink()
        os.mkfifo(policy.worktree / name)
    (policy.worktree / "Makefile").symlink_to("/dev/zero")
    assert line("npm test; make; git st; git commit -m x; mv src/app.py src/main.py") is None


def test_a_reason_does_not_give_away_a_variable(policy):
    verdict = vet(replace(policy, env={"KEY": "sesame-1234"}), "Bash", {"command": "twine upload -p $KEY"})
    assert verdict.line == "publish" and "sesame" not in verdict.reason


def test_a_rename_may_not_bury_another_of_the_users_files(line):
    assert line("mv src/util.py src/app.py") == "delete"
    assert line("mv src/app.py src/main.py && mv src/util.py src/app.py") is None


def test_a_dry_run_counts_only_if_the_script_gets_the_flag(line):
    assert line("npm run deploy -- --dry-run") is None
    assert line("npm run deploy --dry-run") == "publish"


UNDOING = [
    "git restore src/app.py",
    "git checkout -- .",
    "git reset --hard HEAD~1",
    "git stash drop",
    "git checkout . && git clean -fd",
]


@pytest.mark.parametrize("command", UNDOING)
def test_a_worker_may_undo_its_edits_only_where_a_checkpoint_comes_first(policy, line, command):
    verdict = vet(replace(policy, may_discard=True), "Bash", {"command": command})
    assert verdict.allow and verdict.discards
    assert line(command) == line(command, may_discard=True, in_place=True) == "delete"
    assert line(f"cd ../repo && {command}", may_discard=True)


def test_undoing_edits_is_no_way_to_delete_the_users_files(line):
    brought = {"may_discard": True, "preexisting": frozenset({".env"})}
    for command in ("git rm README.md", "rm -rf src", "git clean -fdx", "git clean -f -e '!.env'"):
        assert line(command, **brought) == "delete"


@pytest.mark.parametrize("path", ["opencode.json", "web/.gemini/settings.json", ".QWEN/settings.json"])
def test_no_agents_settings_can_be_written(line, path):
    assert line(f"echo x > {path}") == "tamper"
    assert line(f"echo x > {path}.example") is None
