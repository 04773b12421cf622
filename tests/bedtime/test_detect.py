import json

import pytest

from surrogate.bedtime.detect import Recipe, detect
from surrogate.bedtime.prompter import launched
from surrogate.core.language.goals import speaks_of_deleting
from surrogate.workspace.project import Project
from tests.support.repos import make_repo, write_files

PACKAGE = json.dumps({"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}})
TEST = {"tests/test_a.py": ""}


def detected(folder):
    return launched(lambda launcher: detect(Project(launcher, folder), "HEAD"))


@pytest.mark.parametrize(
    ("files", "setup", "checks"),
    [
        ({"package.json": PACKAGE, "package-lock.json": ""}, "npm ci", ["npm test"]),
        (
            {"package.json": "\ufeff" + PACKAGE, "pnpm-lock.yaml": ""},
            "pnpm install --frozen-lockfile",
            ["pnpm test"],
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None, []),
        ({"package.json": "[{"}, None, []),
        ({**TEST, "uv.lock": ""}, "uv sync --frozen", ["uv run --no-sync python -m pytest -q"]),
        (
            {**TEST, "pyproject.toml": "[project.optional-dependencies]\ntest = []\nml = []"},
            ".venv/bin/pip install -q -e '.[test]' pytest",
            [".venv/bin/python -m pytest -q"],
        ),
        (
            {**TEST, "requirements.txt": "", "Makefile": "test: lint\n\tpytest"},
            ".venv/bin/pip install -q -r requirements.txt pytest",
            [". .venv/bin/activate && make test"],
        ),
        ({"Cargo.toml": "", "Makefile": "test := 1"}, None, ["cargo test"]),
        (
            {"api/go.mod": "", "my web/package.json": PACKAGE, "my web/yarn.lock": "", "docs/Cargo.toml": ""},
            "cd 'my web' && yarn install --frozen-lockfile",
            ["cd api && go test ./...", "cd 'my web' && yarn test"],
        ),
    ],
)
def test_commands(tmp_path, files, setup, checks):
    recipe = detected(make_repo(tmp_path / "project", files))
    assert (recipe.setup[-1] if recipe.setup else None, list(recipe.done_when)) == (setup, checks)


def test_only_ignored_settings_are_offered_and_never_those_of_production(tmp_path):
    project = make_repo(tmp_path / "project", {".gitignore": ".env*\nnode_modules\n", "api/a.txt": ""})
    write_files(
        project, dict.fromkeys([".env", ".env.production", "api/.env.local", "node_modules/x/.env"], "")
    )
    assert detected(project) == Recipe(copy=(".env", "api/.env.local"))


@pytest.mark.parametrize(
    ("goal", "deletes"),
    [
        ("Remove the legacy billing module", True),
        ("Get rid of scripts/old.sh", True),
        ("删掉旧的导出脚本", True),
        ("Add a delete button", False),
        ("Remove the unused import from app.py", False),
        ("删除配置文件里的注释", False),
    ],
)
def test_goals_that_need_the_delete_lift(goal, deletes):
    assert speaks_of_deleting(goal) == deletes
