"""The Claude Code skill that leads from "I'm off to bed" to the read-back."""

import shlex
import shutil
import sys
from pathlib import Path

from surrogate.agents.claude import user
from surrogate.core.errors import BadInput, Problem
from surrogate.report.templating import render
from surrogate.store.home import Home, write_whole

_OURS = "Written by `surrogate init --skill`"


def install_skill(home: Home) -> Path:
    path = user.folder() / "skills" / "surrogate-bedtime" / "SKILL.md"
    if path.exists() and _OURS not in path.read_text(encoding="utf-8-sig", errors="replace"):
        raise BadInput(Problem("this skill is your own, so it stays", "move it away first", str(path)))
    # In full, since Claude Code's shell may have another PATH.
    program = [found] if (found := shutil.which("surrogate")) else [sys.executable, "-m", "surrogate"]
    if home.root != Path("~/.surrogate").expanduser().resolve():
        program += ["--home", str(home.root)]
    write_whole(path, render("skill.md.j2", surrogate=shlex.join(program), ours=_OURS))
    return path
