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

KEPT = ("PATH", "TMPDIR", "PYTEST_CURRENT_TEST")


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
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path):
    from tests.support.repos import make_repo

    return make_repo(tmp_path / "shop", {"README.md": "# shop\n", "src/app.py": "print('shop')\n"})
