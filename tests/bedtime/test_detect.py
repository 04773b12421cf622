import json

import pytest

from surrogate.bedtime.detect import detect, why_docker_is_needed
from surrogate.bedtime.prompter import launched
from surrogate.bedtime.recipe import Recipe
from surrogate.core.language.goals import speaks_of_deleting
from surrogate.workspace.project import Project
from tests.support.repos import make_repo, write_files

PACKAGE = json.dumps({"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}})
TEST = {"tests/test_a.py": ""}
GROUPS = """[project]
name = "shop"
optional-dependencies = {yaml = ["PyYAML"], ml = ["torch"]}
[dependency-groups]
test = ["pytest>=8", {include-group = "mocks"}]
mocks = ["pytest-mock"]
docs = ["sphinx"]
"""
WORKFLOW = """jobs:
  test:
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get install chromium
      - run: npm ci && npm run build
      - run: |
          npm run test:ci
          npm publish
"""


def detected(folder):
    return launched(lambda launcher: detect(Project(launcher, folder), "HEAD")).recipe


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
            ["cd api && go test -v ./...", "cd 'my web' && yarn test"],
        ),
        (
            {
                "tests/test_a.py": "import yaml, freezegun, shop, helper_of_ours\ndef test(mocker): ...",
                "pyproject.toml": GROUPS,
            },
            ".venv/bin/pip install -q -e '.[yaml]' 'pytest>=8' pytest-mock freezegun pytest",
            [".venv/bin/python -m pytest -q"],
        ),
        (
            {**TEST, "uv.lock": "", "pyproject.toml": f"{GROUPS}[tool.uv.workspace]\nmembers = ['libs/*']"},
            "uv sync --frozen --group test --all-packages",
            ["uv run --no-sync python -m pytest -q"],
        ),
        (
            {**TEST, "poetry.lock": "", "pyproject.toml": "[tool.poetry.group.test]\noptional = true"},
            "poetry install --with test",
            ["poetry run python -m pytest -q"],
        ),
        (
            {"package.json": '{"workspaces": ["packages/*"]}', "packages/a/package.json": PACKAGE},
            "npm install --no-package-lock",
            ["npm test --workspaces --if-present"],
        ),
        (
            {
                "go.mod": "",
                "tools/lint/go.mod": "",
                "apps/web/package.json": PACKAGE,
                "examples/a/go.mod": "",
            },
            "cd apps/web && npm install --no-package-lock",
            ["go test -v ./...", "cd apps/web && npm test", "cd tools/lint && go test -v ./..."],
        ),
        (
            {"go.mod": "", "Makefile": "unit:\n\tgo test -tags unit ./...", "AGENTS.md": "Run `make unit`."},
            None,
            ["make unit"],
        ),
        (
            {"package.json": '{"scripts": {"test:ci": "jest"}}', ".github/workflows/ci.yml": WORKFLOW},
            "npm run build",
            ["npm run test:ci"],
        ),
        ({"go.mod": "", "Makefile": "test:\n\t@docker compose run api go test"}, None, ["go test -v ./..."]),
    ],
)
def test_commands(tmp_path, files, setup, checks):
    recipe = detected(make_repo(tmp_path / "project", files))
    assert (recipe.setup[-1] if recipe.setup else None, list(recipe.done_when)) == (setup, checks)


@pytest.mark.parametrize(
    ("files", "check", "why"),
    [
        ({"ci/run.sh": "docker-compose run api pytest"}, "sh ci/run.sh", "`sh ci/run.sh` runs docker"),
        ({"requirements-dev.txt": "testcontainers[postgres]"}, "pytest", "the tests use testcontainers"),
        ({"Makefile": "test:\n\tpytest\nimage:\n\tdocker build ."}, "make test", None),
    ],
)
def test_a_need_for_docker_is_seen(tmp_path, files, check, why):
    project = make_repo(tmp_path / "project", files)
    assert launched(lambda launcher: why_docker_is_needed(Project(launcher, project), "HEAD", [check])) == why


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
