import pytest

from tests.support.callbacks import Bench
from tests.support.scripted import PASS_ENV


@pytest.fixture
def claude(project, home):
    """A Claude worker in its sandbox, with the scripted model's dummy key."""
    return Bench(project, home, pass_env=PASS_ENV)
