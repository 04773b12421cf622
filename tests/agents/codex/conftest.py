import pytest

from tests.support.callbacks import Bench


@pytest.fixture
def codex(project, home):
    return Bench(project, home, agent="codex")
