"""A temporary user, home and project, for benchmarks that run whole nights."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from tests.support.repos import make_repo


@contextmanager
def throwaway_project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name, chdir(name):
        user = Path(name, "user")
        user.mkdir()
        (user / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        os.environ.clear()
        os.environ.update(HOME=str(user), SURROGATE_HOME=f"{name}/home", PATH=path, LANG="C.UTF-8")
        yield make_repo(Path(name, "shop"), {"README.md": "# shop\n"})
