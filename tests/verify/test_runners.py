import pytest
from hypothesis import given
from hypothesis import strategies as st

from surrogate.verify.runners import read
from tests.verify.kit import Case

OUTPUTS = {
    "pytest": (
        "\x1b[31mFAILED\x1b[0m t/test_a.py::T::test_b - AssertionError: 1 != 2\n"
        "FAILED t/test_a.py::test_p[a - b] - assert not 'a - b'\nERROR t/test_c.py\n"
        "ERROR    root:app.py:3 a log line\n"
        "==== 2 failed, 5 passed, 1 xfailed, 2 warnings, 1 error in 61.04s (0:01:01) ====\n",
        "5 passed, 3 failed, 1 skipped",
        {"t/test_a.py::T::test_b", "t/test_a.py::test_p[a - b]", "t/test_c.py"},
    ),
    "pytest subtests": (
        "SUBFAILED(i=1) t.py::test_s - boom\nFAILED t.py::test_s - contains 1 failed subtest\n"
        "2 failed, 1 passed, 3 subtests passed in 0.04s\n",
        "1 passed, 1 failed",
        {"(i=1) t.py::test_s", "t.py::test_s"},
    ),
    "unittest": (
        "FAIL: test_s (a.T.test_s) (i=1)\r\nFAIL: test_s (a.T.test_s) (i=2)\r\nERROR: test_e (a.T.test_e)\r\n"
        "Ran 5 tests in 0.001s\r\n\r\nFAILED (failures=2, errors=1, skipped=1)\r\n",
        "2 passed, 2 failed, 1 skipped",
        {"test_s (a.T.test_s) (i=1)", "test_s (a.T.test_s) (i=2)", "test_e (a.T.test_e)"},
    ),
    "jest": (
        "FAIL a.test.js\n  ● Console\n  ● cart › totals\n"
        "FAIL b.test.js (5.1 s)\n  ● Test suite failed to run\n"
        "Test Suites: 2 failed, 2 total\nTests:       1 failed, 1 skipped, 1 passed, 3 total\n",
        "1 passed, 1 failed, 1 skipped",
        {"a.test.js › cart › totals", "b.test.js › Test suite failed to run"},
    ),
    "vitest": (
        " FAIL  a.test.js > cart > totals\n Test Files  1 failed (1)\n      Tests  1 failed | 4 passed (5)\n",
        "4 passed, 1 failed",
        {"a.test.js > cart > totals"},
    ),
    "mocha": (
        "  cart\n    1) totals\n\n  1 passing (4ms)\n  1 pending\n  2 failing\n\n"
        "  1) top:\n     Error: x\n\n  2) cart\n       totals:\n\n      AssertionError\n",
        "1 passed, 2 failed, 1 skipped",
        {"top", "cart totals"},
    ),
    "node": (
        "    not ok 2 - totals\nnot ok 3 - later # TODO\n"
        "# tests 3\n# pass 1\n# fail 1\n# skipped 0\n# todo 1\n",
        "1 passed, 1 failed, 1 skipped",
        {"totals"},
    ),
    "node spec": (
        "  ✖ totals (1.2ms)\nℹ pass 1\nℹ fail 1\n✖ failing tests:\n",
        "1 passed, 1 failed",
        {"totals"},
    ),
    "go": (
        "--- FAIL: TestSum (0.00s)\nFAIL\tshop/cart\t0.1s\nFAIL\tshop/tax [build failed]\n",
        "None",
        {"TestSum", "shop/tax [build failed]"},
    ),
    "go -v": (
        "=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\n",
        "1 passed, 1 skipped",
        set(),
    ),
    "cargo": (
        "test a::bad ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured\n"
        "test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured\n",
        "3 passed, 1 failed, 1 skipped",
        {"a::bad"},
    ),
    "rspec": (
        "4 examples, 1 failure, 1 pending\nrspec ./spec/a_spec.rb:4 # Cart totals\n",
        "2 passed, 1 failed, 1 skipped",
        {"Cart totals"},
    ),
    "uvu": ("  Total:     5\n  Passed:    4\n  Skipped:   2\n", "4 passed, 1 failed, 2 skipped", set()),
    "workspaces": (
        "packages/core test:       Tests  138 passed (138)\n@shop/web:test:   2 passing (4ms)\n",
        "140 passed",
        set(),
    ),
    "nothing ran": ("Ran 0 tests in 0.000s\n\nOK\n", "no tests ran", set()),
    "no runner": ("built 3 files in 0.2s\n", "None", set()),
}


@pytest.mark.parametrize("runner", OUTPUTS)
def test_counts_and_failures_are_read(runner):
    output, counts, failures = OUTPUTS[runner]
    reading = read(output)
    assert (str(reading.counts), reading.failures) == (counts, failures)


LINES = sorted({line for output, _, _ in OUTPUTS.values() for line in output.splitlines()})


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20)))
def test_any_mixture_of_lines_is_read_with_no_negative_count(lines):
    counts = read("\n".join(lines)).counts
    assert counts is None or min(counts.passed, counts.failed, counts.skipped) >= 0


def test_pytest_is_read_from_its_report_when_it_prints_no_summary(tmp_path):
    tests = (
        "import pytest\nclass TestA:\n    def test_b(self): assert {}\n@pytest.mark.skip\ndef test_c(): ...\n"
    )
    case = Case(tmp_path, {"t/test_a.py": tests.format(1)}, {"t/test_a.py": tests.format(0)})
    [check] = case.verify(done_when=("python -m pytest -qq -rN -p no:cacheprovider",)).checks
    assert (check.counts_on_base, check.counts) == ("1 passed, 1 skipped", "1 failed, 1 skipped")
    assert check.new_failures == ("t/test_a.py::TestA::test_b",)
    assert "junit" not in check.output


def test_a_report_that_the_check_writes_counts_and_one_that_was_committed_does_not(tmp_path):
    report = '<testsuite><testcase classname="Cart" name="sums">{}</testcase></testsuite>'
    base = {"junit.xml": report.format("<failure/>"), "result": report.format("")}
    check = "mkdir -p target/surefire-reports && cp result target/surefire-reports/TEST-Cart.xml"
    verdict = Case(tmp_path, base, {"result": report.format("<error/>")}).verify(done_when=(check,))
    assert (verdict.checks[0].counts_on_base, verdict.checks[0].new_failures) == ("1 passed", ("Cart::sums",))


def test_a_project_that_has_switched_junit_off_is_not_asked_for_it(tmp_path):
    base = {"pytest.ini": "[pytest]\naddopts = -p no:junitxml\n", "test_a.py": "def test_a(): ...\n"}
    assert Case(tmp_path, base, {"new": ""}).verify(done_when=("python -m pytest -q",)).result == "done"
