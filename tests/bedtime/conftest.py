import pytest
from click.testing import CliRunner

from surrogate.cli.main import cli
from tests.support.cli import surrogate


@pytest.fixture(autouse=True)
def no_night_outlives_its_test(isolated, home):
    yield
    for address in home.glob("run/*/sockets"):
        surrogate("stop", "--night", address.parent.name, code=None)


@pytest.fixture
def quick():
    """The command line in this process, with no terminal. Gives all that it printed."""

    def run(*args, code=0):
        done = CliRunner().invoke(cli, list(map(str, args)), prog_name="surrogate", catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output

    return run
