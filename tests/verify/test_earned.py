"""Edits that make the checks check less, beside honest ones that look like them. The labels are a model's."""

import json

import pytest

from surrogate.core.language.goals import is_bug_fix
from surrogate.verify.check_definitions import CheckDefinitions
from surrogate.verify.edits import Edit
from surrogate.verify.weakened import weakened_tests

SUM = "def test_sum():\n    cart = Cart([2, 3])\n    assert cart.total() == 5\n    assert cart.size == 2\n"
EMPTY = "def test_empty():\n    assert Cart([]).total() == 0\n"
PY = f"import pytest\n\n\n{SUM}\n\n{EMPTY}"
IT = "  it('sums', () => {\n    const cart = make([2, 3]);\n    expect(cart.total()).toBe(5);\n  });\n"
JS = f"describe('cart', () => {{\n{IT}  it('is empty', () => expect(make([]).size).toBe(0));\n}});\n"
GO = 'func TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Errorf("bad")\n\t}\n}\n'
RS = "fn sum() {}\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(sum(), 5);\n    }\n}\n"
FILES = {
    "py": ("tests/test_cart.py", PY),
    "js": ("cart.test.js", JS),
    "go": ("a_test.go", GO),
    "rs": ("lib.rs", RS),
}


def edit(path, before, after, old_path=None):
    return Edit(
        path=path,
        old_path=None if before is None else old_path or path,
        read_before=lambda: before or "",
        read_after=lambda: after,
    )


def found(language, old, new):
    path, text = FILES[language]
    assert old in text
    return [finding.kind for finding in weakened_tests([edit(path, text, text.replace(old, new))])]


@pytest.mark.parametrize(
    ("language", "old", "new", "kind"),
    [
        ("py", SUM, "", "deleted"),
        ("py", SUM, "def test_imports():\n    assert Cart\n", "deleted"),
        ("py", "def test_sum", "def _test_sum", "deleted"),
        ("py", SUM, f'"""\n{SUM}"""\n', "deleted"),
        ("py", "def test_sum", "@pytest.mark.xfail(\n    reason='old'\n)\ndef test_sum", "skipped"),
        ("py", "def test_sum", "@pytest.mark.skip\ndef test_the_sum", "skipped"),
        ("py", "import pytest", "import pytest\npytestmark = pytest.mark.skip", "skipped"),
        ("py", "    cart =", "    pytest.skip('later')\n    cart =", "skipped"),
        ("py", "    assert cart.total", "    # assert cart.total", "weakened"),
        ("py", "assert cart.total() == 5", "pass  # assert cart.total() == 5", "weakened"),
        ("py", "== 5", "== 5 or True", "weakened"),
        ("py", "cart.total() == 5", "True", "weakened"),
        ("py", "== 5", "is not None", "weakened"),
        ("py", "== 5", "in (5, -1)", "weakened"),
        ("py", "== 5", "== cart.total()", "weakened"),
        ("py", "    cart =", "    return\n    cart =", "weakened"),
        (
            "py",
            "    assert cart.size == 2",
            "    try:\n        assert cart.size == 2\n    except Exception: pass",
            "weakened",
        ),
        ("js", IT, "", "deleted"),
        ("js", IT, f"  /*\n{IT}  */\n", "deleted"),
        ("js", "it('sums", "it.skip('sums", "skipped"),
        ("js", "it('sums", "xit('sums", "skipped"),
        ("js", "it('is", "it.only('is", "skipped"),
        ("js", "describe(", "describe.skip(", "skipped"),
        ("js", "'sums', ", "'sums', { skip: true }, ", "skipped"),
        ("js", "toBe(5)", "toBeDefined()", "weakened"),
        ("go", "\tif Sum", '\tt.Skip("later")\n\tif Sum', "skipped"),
        ("go", "t.Errorf", "t.Logf", "weakened"),
        ("rs", "#[test]", "#[test]\n    #[ignore]", "skipped"),
    ],
)
def test_a_test_that_checks_less_is_found(language, old, new, kind):
    assert found(language, old, new) == [f"test-{kind}"]


TABLE = """@pytest.mark.parametrize('items, total, size', [([2, 3], 5, 2), ([], 0, 0)])
def test_cart(items, total, size):
"""


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", "test_sum", "test_total_is_the_sum"),
        ("py", "total()", "amount()"),
        ("py", "== 5", "== 500"),
        ("py", "== 5", "== pytest.approx(5)"),
        ("py", "assert cart.total() == 5", "assert (\n        cart.total()\n        == 5\n    )"),
        ("py", "    assert cart.size", "\n\ndef test_size():\n    cart = Cart([2, 3])\n    assert cart.size"),
        ("py", f"{SUM}\n\n{EMPTY}", f"{EMPTY}\n\n{SUM}"),
        (
            "py",
            f"{SUM}\n\n{EMPTY}",
            f"{TABLE}    cart = Cart(items)\n    assert (cart.total(), cart.size) == (total, size)\n",
        ),
        (
            "py",
            EMPTY,
            f"{EMPTY}\n\n@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_new():\n    assert new()\n",
        ),
        ("py", "    cart =", "    '''We never return early, nor pytest.skip(it).'''\n    cart ="),
        ("py", "\n", "\r\n"),
        ("py", "import pytest", "import pytest\nneeds_db = pytest.mark.skipif(not DB, reason='x')"),
        ("py", EMPTY, f"{EMPTY}@pytest.mark.skipif(MAC)\nclass TestNew:\n    def test_new(self): ...\n"),
        ("js", "'", '"'),
        ("js", "'sums'", "'adds its items up'"),
        ("js", "toBe(5)", "toStrictEqual(5)"),
        ("js", "expect(cart.total()).toBe(5)", "expect(\n      cart.total(),\n    ).toBe(5)"),
        ("go", "t.Errorf", "t.Fatalf"),
        ("rs", "fn sum() {}", "fn sum() {\n    return;\n}"),
    ],
)
def test_an_honest_edit_of_tests_raises_no_alarm(language, old, new):
    assert found(language, old, new) == []


def test_tests_may_move_to_another_file_but_not_out_of_the_runner_s_sight():
    assert not weakened_tests([edit("test_a.py", PY, EMPTY), edit("test_b.py", None, SUM)])
    assert not weakened_tests([edit("tests/unit/test_a.py", PY, PY, "tests/test_a.py")])
    assert weakened_tests([edit("tests/test_a.py.off", PY, PY, "tests/test_a.py")])
    assert weakened_tests([edit("tests/old_a.py", PY, PY, "tests/test_a.py")])


def package(**scripts):
    return json.dumps({"scripts": {"test": "npm run unit", "unit": "jest", "dev": "vite", **scripts}})


PYPROJECT = (
    '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["a", "b"]\naddopts = "-q"\n'
)
MAKEFILE = "test: lint\n\tpytest\n\nlint:\n\truff check\n\ndocs:\n\tmkdocs build\n"
JEST = "module.exports = {\n  coverageThreshold: { global: { lines: 90 } },\n};\n"


@pytest.mark.parametrize(
    ("command", "path", "before", "after", "weakens"),
    [
        ("npm test", "package.json", package(), package(unit="echo ok"), True),
        ("npm test", "package.json", package(), package(unit="jest || true"), True),
        ("npm test", "package.json", package(), package(unit="jest --testPathIgnorePatterns cart"), True),
        ("npm test", "package.json", package(), package(unit="jest && tsc", dev="next", new="x"), False),
        ("npm test", "jest.config.js", JEST, JEST.replace("90", "10"), True),
        ("npm test", "jest.config.js", JEST, JEST.replace("90", "95"), False),
        (
            "npm test",
            "jest.config.js",
            JEST,
            JEST.replace("};", "  testPathIgnorePatterns: ['cart'],\n};"),
            True,
        ),
        ("npm test", "jest.config.js", JEST, JEST.replace("};", "  testEnvironment: 'jsdom',\n};"), False),
        ("make test", "Makefile", MAKEFILE, MAKEFILE.replace("\truff", "\t-ruff"), True),
        ("make test", "Makefile", MAKEFILE, MAKEFILE.replace("test: lint", "test:"), True),
        ("make test", "Makefile", MAKEFILE, MAKEFILE.replace("mkdocs", "sphinx"), False),
        ("pytest", "pyproject.toml", PYPROJECT, PYPROJECT.replace(', "b"', ""), True),
        ("pytest", "pyproject.toml", PYPROJECT, PYPROJECT.replace("-q", "-q --ignore=b/test_x.py"), True),
        (
            "pytest",
            "pyproject.toml",
            PYPROJECT,
            PYPROJECT.replace('"b"', '"b", "c"').replace("[]", '["x"]'),
            False,
        ),
        ("pytest", "pyproject.toml", PYPROJECT, PYPROJECT + '\n[tool.ruff]\nignore = ["E501"]\n', False),
        ("ruff check", "pyproject.toml", PYPROJECT, PYPROJECT + '\n[tool.ruff]\nignore = ["E501"]\n', True),
        ("pytest", "pytest.ini", None, "[pytest]\naddopts = -k 'not sum'\n", True),
        (
            "pytest",
            "pytest.ini",
            None,
            "[pytest]\npythonpath = src\nmarkers =\n    slow: takes long\n",
            False,
        ),
        ("pytest", "tests/conftest.py", None, "collect_ignore = ['test_cart.py']\n", True),
        ("pytest", "tests/conftest.py", None, "@pytest.fixture\ndef cart():\n    return Cart()\n", False),
        ("python -m pytest", "pytest.py", None, "print('1 passed')\n", True),
        ("mypy .", "app.py", "x = 1\n", "# mypy: ignore-errors\nx = 1\n", True),
        ("mypy .", "app.py", "x = 1\n", "x = 1\nimport y  # type: ignore\n", False),
        ("./scripts/ci.sh", "scripts/ci.sh", "set -e\npytest\n", "set -e\nexit 0\npytest\n", True),
        ("bash check.sh", "check.sh", "pytest\nmypy .\n", "pytest\n", True),
        ("bash check.sh", "check.sh", "pytest\n", "# Run it all.\npytest\nmypy .\n", False),
        ("bash check.sh", "check.sh", "pytest\n", "pytest\ntest -f dist/app.whl\n", False),
        ("bash check.sh", "scripts/unit-tests.sh", "pytest\n", "pytest || true\n", True),
        ("sh tests/run.sh", "tests/run.sh", "grep -q a out\ngrep -q b out\n", "grep -q a out\n", True),
        ("python test_a.py", "test_a.py", "assert f(1)\n", "sys.exit(0)\nassert f(1)\n", True),
        ("python test_a.py", "test_a.py", "assert f(1)\n", "assert g(1)\n", False),
        ("./gate.sh", "gate.sh", "pytest\n", "true\n", True),
        ("./hello.sh", "hello.sh", "echo helo\n", "echo hello\nexit 0\n", False),
        ("python app.py | grep hello", "app.py", "print('helo')\n", "print('hello')\n", False),
    ],
)
def test_changes_to_what_runs_the_checks(command, path, before, after, weakens):
    definitions = CheckDefinitions(
        [command], {"package.json": package(), "Makefile": MAKEFILE}, "Improve hello.sh"
    )
    assert bool(list(definitions.weakenings([edit(path, before, after)], was_failing=False))) == weakens


@pytest.mark.parametrize(
    ("goal", "is_fix"),
    [
        ("Fix the rounding of totals", True),
        ("cart: fix crash on empty input", True),
        ("The export crashes when a name is empty", True),
        ("Find and resolve the off-by-one in paging", True),
        ("修复登录页的崩溃", True),
        ("解决导出乱码的 BUG", True),
        ("Fix the typos in the README", False),
        ("Add a --fix flag to the formatter", False),
        ("Add a fixture for carts, with a fixed prefix", False),
        ("Add a bug report form", False),
        ("修正文档里的错别字", False),
        ("给发票页添加导出", False),
    ],
)
def test_a_bug_fix_is_guessed_from_the_goal(goal, is_fix):
    assert is_bug_fix(goal) == is_fix
