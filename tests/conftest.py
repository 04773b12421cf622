"""Every test runs with a cleared environment and a temporary HOME, so none can touch a real night."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The quick tier, `scripts/test -m quick`: the parts that start few processes, and one whole night.
QUICK = (
    "tests/guard/test_cases.py",
    "tests/guard/test_policy.py",
    "tests/guard/test_tools.py",
    "tests/inputs/",
    "tests/morning/test_escaping.py",
    "tests/morning/test_replies.py",
    "tests/morning/test_report.py",
    "tests/night/test_core.py",
    "tests/night/test_random_nights.py",
    "tests/night/test_whole_night.py::test_one_task_is_held",
    "tests/ruling/test_precedents.py",
    "tests/ruling/test_prose.py",
    "tests/ruling/test_rules.py",
    "tests/ruling/test_screen.py",
    "tests/teamflow/test_points.py",
    "tests/verify/test_runners.py",
)
KEPT = ("PATH", "TMPDIR", "PYTEST_CURRENT_TEST")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a night."""
    return len(os.sched_getaffinity(0)) + 1 if sys.platform == "linux" else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(QUICK):
            item.add_marker("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    user = tmp_path / "user"
    user.mkdir()
    (user / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("SURROGATE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_defaults(isolated, monkeypatch):
    """The sandbox is on, and the judge is the real Claude Code, with a scripted model behind it."""
    from tests.support.scripted import PASS_ENV, cautious_judge, scripted

    monkeypatch.setattr("tests.support.nights.NIGHT_KEYS", {"pass_env": PASS_ENV})
    with scripted(judge=cautious_judge) as model:
        yield model


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path):
    from tests.support.repos import make_repo

    return make_repo(tmp_path / "shop", {"README.md": "# shop\n", "src/app.py": "print('shop')\n"})
