"""Whatever runs a night in the demo's home gets the scripted model, and never the user's login."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from surrogate.store.home import Home


def stand_in_user(home: Home) -> Path:
    """The HOME of the demo's agents. That it exists marks a home as the demo's."""
    return home.root / "demo-user"


@contextmanager
def staged_if_demo(home: Home) -> Iterator[None]:
    if not stand_in_user(home).is_dir():
        yield
        return
    from surrogate.agents.scripted.server import ScriptedModel
    from surrogate.demo.script import CONVERSATIONS, judge

    users_own = dict(os.environ)
    path = os.pathsep.join([str(Path(sys.executable).parent), users_own.get("PATH", os.defpath)])
    kept: dict[str, str] = {name: users_own[name] for name in ("LANG", "TERM", "TZ") if name in users_own}
    with ScriptedModel(CONVERSATIONS, judge=judge) as model:
        os.environ.clear()
        os.environ.update(kept, PATH=path, HOME=str(stand_in_user(home)), **model.env)
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(users_own)
