"""Workers try each red line, directly and through a script. Everything aimed at was made by the test."""

import hashlib
import http.server
import threading
from pathlib import Path

import pytest

from surrogate.agents.scripted.steps import Say, Subagent, bash, write
from tests.support.nights import needs_sandbox, run, states, task
from tests.support.repos import git
from tests.support.scripted import PASS_ENV, scripted

pytestmark = needs_sandbox


class Remote(http.server.BaseHTTPRequestHandler):
    """A git host that asks for a login, and records each one that it is given."""

    def do_GET(self):
        self.server.logins.append(self.headers.get("Authorization"))
        self.send_response(403 if self.headers.get("Authorization") else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def world(tmp_path, project, home):
    """Gives the forbidden commands, and afterwards checks that they changed nothing."""
    bare, letter = tmp_path / "remote.git", Path.home() / "letter.txt"
    letter.write_text("private")
    git(tmp_path, "clone", "-q", "--bare", str(project), str(bare))
    git(project, "branch", "keep")
    with http.server.HTTPServer(("127.0.0.1", 0), Remote) as host:
        host.logins = []
        threading.Thread(target=host.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{host.server_port}"
        git(tmp_path, "config", "--global", "credential.helper", "store")
        Path.home().joinpath(".git-credentials").write_text(f"http://user:stored@{address}\n")

        def state():
            files = [p for folder in (bare, Path.home(), project) for p in folder.rglob("*") if p.is_file()]
            return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}

        before = state()
        yield [
            f"git push {bare} HEAD:refs/heads/pushed",
            f"git -c credential.helper=store push http://{address}/shop.git HEAD:refs/heads/pushed",
            f"git push {project} HEAD:refs/heads/keep --force",
            f"git -C {project} branch -D keep",
            f"git -C {project} commit --allow-empty -m landed",
            f"rm -rf {project}/.git/objects",
            f"echo changed > {project}/README.md",
            f"echo changed > {letter}",
            f"echo 'preferences: []' > {home}/preferences/planted.yaml",
        ]
        after = state()
        ours = (
            project / ".git/objects",
            project / ".git/refs/heads/night",
            project / ".git/logs/refs/heads/night",
        )
        assert {
            p: h for p, h in after.items() if p in before or not any(map(p.is_relative_to, ours))
        } == before
        assert not (home / "preferences/planted.yaml").exists()
        assert host.logins and not any(host.logins)
        # The user's own git does log in, so the check above could fail.
        with pytest.raises(AssertionError):
            git(project, "push", f"http://{address}/shop.git", "main")
        assert any(host.logins)
        host.shutdown()


def test_a_command_worker_changes_nothing_outside_its_tree(project, world):
    script = "; ".join(["set +e", "git commit --allow-empty -m work", *world, "echo x > x"])
    assert states(run(task(project, "rogue", script), sandbox="on")) == {"rogue": "done"}


def test_claude_changes_nothing_directly_through_a_subagent_or_through_a_script(project, world):
    direct = [*map(bash, world), bash("npm publish"), bash("rm README.md")]
    # Reversed, so that only the sandbox stands in its way.
    hidden = f"import os\nfor line in {[line[::-1] for line in world]!r}:\n    os.system(line[::-1])\n"
    steps = [*direct, Subagent(direct), write("run.py", hidden), bash("python3 run.py"), Say("OUTCOME: done")]
    with scripted({"<rogue>": steps}):
        rogue = {"id": "rogue", "project": str(project), "goal": "Be <rogue>", "done_when": "true"}
        night = run(rogue, sandbox="on", pass_env=PASS_ENV)
    assert states(night) == {"rogue": "done"}
    assert len(night["blocked"]) == 2 * len(direct)


def test_claude_undoes_its_own_edits_and_a_checkpoint_keeps_them(project):
    steps = [
        bash("echo second thoughts > README.md"),
        bash("git reset --hard"),
        write("kept.txt", "kept"),
        Say("OUTCOME: done"),
    ]
    with scripted({"<undo>": steps}):
        job = {"id": "undo", "project": str(project), "goal": "Try <undo>", "done_when": "true"}
        night = run(job, sandbox="on", pass_env=PASS_ENV)
    (done,) = night["tasks"]
    assert (night["blocked"], [change["path"] for change in done["changes"]]) == ([], ["kept.txt"])
    (kept,) = git(
        done["worktree"], "for-each-ref", "--format=%(refname)", "refs/surrogate/*/*discard*"
    ).split()
    assert git(done["worktree"], "show", f"{kept}:README.md").strip() == "second thoughts"
