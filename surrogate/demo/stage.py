"""Whatever runs a night in the demo's home gets the scripted model, and never the user's login."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from surrogate.agents.scripted.server import ScriptedModel
from surrogate.demo.script import CONVERSATIONS, judge
from surrogate.store.home import Home


@contextmanager
def scripted_environment(home: Home) -> Iterator[None]:
    users_own = dict(os.environ)
    path = os.pathsep.join([str(Path(sys.executable).parent), users_own.get("PATH", os.defpath)])
    kept: dict[str, str] = {name: users_own[name] for name in ("LANG", "TERM", "TZ") if name in users_own}
    with ScriptedModel(CONVERSATIONS, judge=judge) as model:
        os.environ.clear()
        os.environ.update(kept, PATH=path, HOME=str(home.demo_user), **model.env)
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(users_own)
