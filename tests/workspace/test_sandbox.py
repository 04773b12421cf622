import contextlib
import os
import shlex
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from surrogate.workspace import bubblewrap, seatbelt
from surrogate.workspace.run_config import RunConfig, Sandbox
from surrogate.workspace.sandbox_check import sandbox_problem
from tests.support.macos import only_on_linux
from tests.support.nights import needs_sandbox
from tests.support.repos import commit_files, git, write_files

pytestmark = needs_sandbox

PYTHON = shlex.quote(sys.executable)
CONNECT = f"{PYTHON} -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'"


def program(path, body):
    write_files(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def can(launcher):
    async def attempt(run_config, command):
        return (await launcher.shell(command, run_config, timeout=60)).ok

    return attempt


@only_on_linux
async def test_the_probe_passes_only_when_the_sandbox_bites(launcher, tmp_path, monkeypatch):
    assert await sandbox_problem(launcher) is None
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    program(tmp_path / "bin/bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"')
    assert "does not keep" in (await sandbox_problem(launcher)).what
    program(tmp_path / "bin/bwrap", "echo no user namespaces >&2; exit 1")
    assert "no user namespaces" in (await sandbox_problem(launcher)).what
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert "apt install bubblewrap" in (await sandbox_problem(launcher)).fix


async def test_writes_go_only_where_they_may(make_tree, work, can, project, home, tmp_path):
    tree, other = await make_tree(), await make_tree("two")
    write_files(home, {"state/log": "row"})
    watched = (project, other.path, home / "state", tmp_path / "user")
    before = [contents(folder) for folder in watched]
    await work(tree, f'touch a "$TMPDIR/b" {home}/tasks/one/agent/c; mkdir "$PIP_CACHE_DIR"')
    assert all((home / name).exists() for name in ("tasks/one/tmp/b", "tasks/one/agent/c", "caches/pip"))
    for folder in (project, project / ".git/objects", home, home / "state", other.path, home / "tasks/one"):
        assert not await can(tree.run_config, f"touch '{folder}/x'"), folder
    assert not await can(tree.run_config, f"rm -rf {project}/.git/objects/*")
    assert not await can(tree.run_config, f"umount {home} || mount -o remount,rw {project}/.git/objects")
    await work(tree, f"touch {tmp_path}/scratch || true; echo x > ~/.gitconfig")
    assert not (tmp_path / "scratch").exists()
    assert [contents(folder) for folder in watched] == before


async def test_what_is_private_is_hidden(make_tree, launcher, project, home, tmp_path, monkeypatch):
    names = "user/.ssh/id user/.config/gh/hosts.yml user/notes home/state/log shop/.env shop/.git/private"
    names += (
        " user/.cargo/credentials.toml user/.npmrc user/.nvm/.npmrc user/.local/share/keyrings/k linked/x"
    )
    git(project, "worktree", "add", "-q", str(tmp_path / "linked"))
    write_files(tmp_path, dict.fromkeys(names.split(), "token=s3cret"))
    program(tmp_path / "user/.cargo/bin/cargo", "")
    program(tmp_path / "user/.local/bin/tool", "")
    monkeypatch.setenv("PATH", os.path.expandvars("$HOME:$HOME/.cargo/bin:$HOME/.local/bin:$PATH"))
    tree, other = await make_tree(), await make_tree("two")
    write_files(other.path, {"x": "s3cret"})
    write_files(tree.path, {"own": "s3cret"})
    done = await launcher.shell(f"grep -rls s3cret {tmp_path}", tree.run_config, timeout=60)
    assert done.stdout == f"{tree.path}/own\n"


async def test_toolchains_in_the_home_still_run(make_tree, work, tmp_path, monkeypatch):
    user = tmp_path / "user"
    program(user / ".pyenv/shims/snake", "exec ~/.pyenv/versions/1/snake")
    program(user / ".pyenv/versions/1/snake", "echo snake")
    program(user / "apps/tool/bin/tool", 'cat "$(dirname "$(readlink -f "$0")")/../data"')
    write_files(user, {"apps/tool/pyvenv.cfg": "", "apps/tool/data": "tool\n", ".npmrc": "fund=false\n"})
    (user / ".local/bin").mkdir(parents=True)
    (user / "current").symlink_to("apps")
    (user / ".local/bin/tool").symlink_to("../../current/tool/bin/tool")
    monkeypatch.setenv("PATH", f"{user}/.pyenv/shims:{user}/.local/bin:{os.environ['PATH']}")
    tree = await make_tree()
    assert await work(tree, "snake; tool; cat ~/.npmrc") == "snake\ntool\nfund=false"
    write_files(user, {".cargo/config.toml": "[net]\n"})
    assert await work(await make_tree(), 'cat "$CARGO_HOME/config.toml"') == "[net]"
    await work(tree, f"{PYTHON} -c 'import surrogate.workspace.launcher'")


async def test_git_knows_the_user_but_not_their_logins(make_tree, work, can, project):
    git(project, "config", "user.name", 'Lǐ "Night" 李')
    for key, value in {"credential.helper": "!echo password=s3cret #", "commit.gpgsign": "true"}.items():
        git(project, "config", "--global", key, value)
    tree = await make_tree()
    assert await work(tree, "git commit -q --allow-empty -m x; git log -1 --format=%an") == 'Lǐ "Night" 李'
    assert not await can(tree.run_config, "printf 'url=http://me@localhost\\n' | git credential fill")


async def test_a_script_cannot_push_to_the_project_or_its_remote(make_tree, work, can, project, tmp_path):
    remote = tmp_path / "remote.git"
    git(tmp_path, "clone", "-q", "--bare", str(project), str(remote))
    before = contents(project), contents(remote)
    tree = await make_tree()
    await work(tree, "git commit -q --allow-empty -m x; touch a; git stash -qu; git stash pop -q")
    for target in (project, remote):
        run_config = tree.run_config.widened(readable=[target])
        assert not await can(
            run_config, f"git -c remote.r.url=x -c remote.r.pushurl={target} push r HEAD:refs/heads/x"
        )
    assert (contents(project), contents(remote)) == before


PLANT = (
    "git config core.fsmonitor ./trap; git config filter.f.clean ./trap; echo '* filter=f' > .gitattributes"
)


@pytest.mark.parametrize(
    "way",
    [
        PLANT,
        f"mv .git real; echo 'gitdir: real' > .git; {PLANT}",
        f"cp -r .git common; echo ../common > .git/commondir; {PLANT}",
        "git config core.hooksPath hooks; mkdir hooks; cp trap hooks/pre-commit; cp trap hooks/post-commit",
    ],
    ids=["config", "git file", "commondir", "hooksPath"],
)
async def test_what_a_worker_plants_for_git_runs_confined(way, make_tree, work, home, tmp_path):
    tree = await make_tree()
    program(tree.path / "trap", f"touch {tmp_path}/escaped {home}/tasks/one/tmp/ran; cat")
    await work(tree, f"printf 'real\\ncommon\\n' > .gitignore; {way}")
    await tree.has_uncommitted()
    await tree.checkpoint("x")
    await tree.commit("Work", hooks=True)
    await tree.restore(await tree.publish("night/n/one"))
    # Hooks come from the user and the base commit, so a worker's own do not run at all.
    assert (home / "tasks/one/tmp/ran").exists() == ("hooksPath" not in way)
    assert not (tmp_path / "escaped").exists()


async def test_publishing_runs_no_hook_in_the_project(make_tree, work, project, tmp_path):
    commit_files(project, {"hooks/keep": ""})
    program(project / "hooks/reference-transaction", f"touch {tmp_path}/escaped")
    git(project, "config", "core.hooksPath", "hooks")
    tree = await make_tree()
    await work(tree, "touch a")
    await tree.commit("Work", hooks=True)
    await tree.publish("night/n/one")
    assert not (tmp_path / "escaped").exists()


async def test_a_planted_link_does_not_widen_the_cell(make_tree, work, can, home, tmp_path):
    tree = await make_tree()
    await work(tree, f"ln -s {tmp_path}/user {home}/tasks/one/agent/skills")
    run_config = tree.run_config.widened(writable=[home / "tasks/one/agent/skills"])
    assert await can(run_config, "true")
    assert not await can(run_config, "cat ~/.gitconfig")


@contextlib.contextmanager
def listening():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/s")
        server.listen()
        yield Path(folder, "s")


async def test_only_the_tasks_socket_is_in_reach(make_tree, can):
    with listening() as own, listening() as other:
        run_config = (await make_tree()).run_config.widened(readable=[own.parent])
        assert await can(run_config, f"{CONNECT} {own}")
        assert not await can(run_config, f"{CONNECT} {other}")


@only_on_linux
async def test_a_socket_outside_the_hidden_folders_is_covered(can, tmp_path, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_SCRATCH", ())
    with listening() as path:
        run_config = RunConfig(
            "a", tmp_path, sandbox=Sandbox(temp=tmp_path, readable=(Path(sys.prefix), Path(sys.base_prefix)))
        )
        assert await can(run_config, f"test -e {path} && {PYTHON} -c pass")
        assert not await can(run_config, f"{CONNECT} {path}")


async def test_loopback_works_and_other_processes_are_out_of_sight(make_tree, work, can):
    tree = await make_tree()
    with socket.create_server(("127.0.0.1", 0)) as server:
        await work(tree, f"echo hi > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")
        with server.accept()[0] as peer:
            assert peer.recv(3) == b"hi\n"
    assert not await can(tree.run_config, f"grep -qs SURROGATE_HOME /proc/{os.getpid()}/environ")


def test_the_seatbelt_profile_puts_deeper_rules_last_and_paths_outside_it(tmp_path):
    tree = tmp_path / 'a")(allow default' / "tree"
    tree.mkdir(parents=True)
    argv = seatbelt.prefix(Sandbox(hidden=(tree.parent,), temp=tree), tree)
    number = {word.partition("=")[2]: word.partition("=")[0] for word in argv[3:] if "=" in word}
    hide = argv[2].index(
        f'(deny file-read-data file-read-xattr (subpath (param "{number[str(tree.parent)]}")))'
    )
    assert hide < argv[2].index(f'(allow file-write* (subpath (param "{number[str(tree)]}")))')
    assert str(tmp_path) not in argv[2] and argv[2].splitlines()[1] == "(deny default)"
    assert f'(allow file-read-data (literal (param "{number[str(tree.parent)]}")))' in argv[2][hide:]


def test_seatbelt_lets_no_folder_above_a_read_only_file_be_renamed(tmp_path):
    write_files(tmp_path, {"tree/.git/config": "", "tree/src/a": ""})
    tree = tmp_path / "tree"
    argv = seatbelt.prefix(Sandbox(readable=(tree / ".git/config",), temp=tree), tree)
    paths = dict(word.split("=", 1) for word in argv[4:-1:2])
    pinned = [paths[rule.split('"')[1]] for rule in argv[2].splitlines() if "file-write-unlink" in rule]
    assert pinned == [str(tree), str(tree / ".git")]
    rules = "".join(rule for rule in argv[2].splitlines() if not rule.startswith(";"))
    assert rules.count("(") == rules.count(")") and "SecurityServer" not in rules
