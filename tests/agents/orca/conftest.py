from contextlib import ExitStack
from dataclasses import replace

import pytest

from tests.support.callbacks import Bench
from tests.support.orca.app import stand_in


@pytest.fixture
def start_orca(project):
    with ExitStack() as stack:
        yield lambda scripts=None: stack.enter_context(stand_in(project, scripts))


@pytest.fixture
def bench(project, home):
    """Looks at its worker twice a second, and waits 8 s for a runtime that is down."""
    bench = Bench(project, home, agent="orca", sandboxed=False)
    bench.turn = replace(bench.turn, silence=8)
    return bench
