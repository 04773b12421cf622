"""The command in a process of its own, forked from one that has loaded the program already.

Loading takes longer than most commands do, and the tests run hundreds. Nights that detach, `begin`, and calls
with their own variables still start a new Python, so a broken import shows there.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import surrogate
from surrogate.__main__ import main


@cache
def _server():
    root = Path(surrogate.__file__).parent
    files = (path.relative_to(root.parent).with_suffix("") for path in sorted(root.rglob("[!_]*.py")))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*(".".join(file.parts) for file in files), "wakepy", "psutil"])
    return context


def _child(args, env, cwd, folder):
    gc.freeze()
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    time.tzset()
    tempfile.tempdir = None
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        with Path(folder, name).open("ab" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    # multiprocessing has closed the old one.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stdin.buffer.raw.name = "<stdin>"
    sys.argv = ["surrogate", *args]
    main()


def run(args, input, cwd):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "stdin").write_text(input)
        child = _server().Process(target=_child, args=(args, dict(os.environ), cwd or Path.cwd(), folder))
        child.start()
        try:
            child.join()
        finally:
            child.kill()
        out, err = (Path(folder, name).read_text() for name in ("stdout", "stderr"))
    return subprocess.CompletedProcess(args, child.exitcode, out, err)
