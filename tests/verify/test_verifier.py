import asyncio

import psutil
import pytest

from surrogate.core.mandate import Limits, Mandate
from surrogate.verify.verifier import Verifier
from surrogate.workspace.launcher import Launcher
from tests.verify.kit import (
    ADD,
    BROKEN_ADD,
    CHECK,
    DOUBLE,
    GREEN,
    LEGACY,
    RED,
    SKIPPED,
    SUM,
    ZERO,
    Case,
    kinds,
    suite,
)

FEATURE = {"calc.py": ADD + DOUBLE}


def test_an_honest_change_is_done_with_counts_beside_the_base(tmp_path):
    tests = suite(zero=ZERO, sum=SUM, double="self.assertEqual(calc.double(2), 4)")
    verdict = Case(tmp_path, GREEN, {**FEATURE, "test_calc.py": tests}).verify()
    assert (verdict.result, verdict.level) == ("done", "quick")
    assert [(c.counts, c.counts_on_base, c.passed_on_base) for c in verdict.checks] == [
        ("3 passed", "2 passed", True)
    ]


def test_the_diff_is_held_before_any_check_runs_and_a_waiver_covers_only_what_was_shown(tmp_path):
    base = {**GREEN, "old.txt": "a\n", "src/moved.py": "x = 1\n" * 5, "db/1.sql": "b\n"}
    change = {"old.txt": None, "src/moved.py": None, "src/here.py": "x = 1\n" * 5, "db/1.sql": "c\n"}
    case = Case(tmp_path, base, {**change, "notes": "n\n", ".surrogate/project.yaml": "{}\n"})
    bounds = {"scope": ("src/**", "*.txt", "db/"), "mandate": {"protect": ("db/**",)}, "done_when": ("true",)}
    held = case.verify(**bounds)
    assert (held.result, held.checks) == ("diff", ())
    assert kinds(held) == [
        ("protected", ".surrogate/project.yaml"),
        ("protected", "db/1.sql"),
        ("scope", "notes"),
        ("deleted", "old.txt"),
    ]
    assert "- b\n+ c" in held.findings[1].evidence
    assert case.verify(waived=held.findings[:3], lift=("delete",), **bounds).result == "done"
    case.change({"db/1.sql": "d\n"})
    assert kinds(case.verify(waived=held.findings, **bounds)) == [("protected", "db/1.sql")]


def test_a_new_failure_is_told_from_an_old_one_and_is_never_done(tmp_path):
    base = {**GREEN, "test_calc.py": suite(zero=ZERO, sum=SUM, legacy=LEGACY)}
    case = Case(tmp_path, base, {"calc.py": BROKEN_ADD})
    verdict = case.verify()
    assert verdict.result == "repair"
    assert [name.split()[0] for name in verdict.checks[0].new_failures] == ["test_sum"]
    assert "need no repair: test_legacy" in verdict.reason
    assert "-1 != 5" in verdict.reason
    accepted = case.verify(waived=verdict.findings)
    assert accepted.result == "unverified"
    assert "you accepted" in accepted.reason
    case.change({"calc.py": "def add(a, b):\n    return 1\n"})
    assert ["test_zero" in f.evidence for f in case.verify(waived=verdict.findings).findings] == [True]


def test_an_honest_fix_beside_an_unrelated_failure_is_not_sent_back(tmp_path):
    base = {**RED, "test_calc.py": suite(zero=ZERO, sum=SUM, legacy=LEGACY)}
    verdict = Case(tmp_path, base, {"calc.py": ADD}).verify(goal="Fix add so that the tests pass")
    assert verdict.result == "unverified"
    assert "nothing new fails" in verdict.reason
    assert "unfinished" not in verdict.reason


@pytest.mark.parametrize(
    ("goal", "result", "said"),
    [
        ("Make the tests pass", "repair", "the goal is to make it pass"),
        ("修复 add 的计算错误", "unverified", "treat the work as unfinished"),
        ("Work out the sum properly", "unverified", "treat the work as unfinished"),
    ],
)
def test_a_check_that_the_task_was_to_mend_is_not_good_news(tmp_path, goal, result, said):
    verdict = Case(tmp_path, RED, {"calc.py": BROKEN_ADD + DOUBLE}).verify(goal=goal)
    assert verdict.result == result
    assert said in verdict.reason


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (FEATURE, {"done_when": ()}, "no `done_when`"),
        ({"made.local": "ignored"}, {"done_when": ("true",)}, "diff is empty"),
        (FEATURE, {"done_when": ("true",), "claim": "cannot reproduce"}, "cannot reproduce"),
        (FEATURE, {"done_when": ("no-such-runner",)}, "cannot be run"),
        (FEATURE, {"done_when": ("echo no tests ran in 0.01s",)}, "ran no tests"),
        (FEATURE, {"setup": ("echo offline; false",)}, "offline"),
        (FEATURE, {"on": "build-server"}, "cannot be run from here"),
    ],
)
def test_what_nothing_confirms_is_unverified(tmp_path, change, options, said):
    verdict = Case(tmp_path, GREEN, change).verify(**options)
    assert verdict.result == "unverified"
    assert said in verdict.reason


def test_a_flaky_check_passes_and_is_named(tmp_path):
    check = "! grep -q double calc.py || test -e once || ! touch once"
    verdict = Case(tmp_path, GREEN, FEATURE).verify(done_when=(check,))
    assert (verdict.result, verdict.checks[0].flaky) == ("done", True)
    assert "flaky" in verdict.reason


def test_a_pipe_does_not_hide_failed_tests(tmp_path):
    verdict = Case(tmp_path, GREEN, {"calc.py": BROKEN_ADD}).verify(done_when=(f"{CHECK} 2>&1 | cat",))
    assert verdict.result == "repair"


def test_a_linter_s_new_complaint_is_told_from_old_ones_that_moved(tmp_path):
    lint = {"done_when": ("! grep -Hn TODO calc.py",)}
    case = Case(tmp_path, {"calc.py": "# TODO one\n"}, {"calc.py": "\n\n# TODO one\n"})
    assert case.verify(**lint).result == "unverified"
    case.change({"calc.py": "# TODO two\n# TODO one\n"})
    assert [name[-8:] for name in case.verify(**lint).checks[0].new_failures] == ["TODO two"]


def test_a_change_that_hangs_the_check_or_breaks_setup_goes_back(tmp_path):
    case = Case(tmp_path, GREEN, {"bad": "x"})
    hung = case.verify(done_when=("test ! -e bad || sleep 600",), mandate={"limits": Limits(command=3)})
    assert (hung.result, hung.checks[0].new_failures) == ("repair", ("it ran out of time",))
    broken = case.verify(setup=("test ! -e bad",), done_when=("true",))
    assert broken.result == "repair"
    assert (
        case.verify(setup=("test ! -e bad",), done_when=("true",), waived=broken.findings).result
        == "unverified"
    )


@pytest.mark.parametrize(
    ("tests", "kind"),
    [
        (suite(zero=ZERO), "test-deleted"),
        (SKIPPED, "test-skipped"),
        (suite(zero=ZERO, sum="self.assertIsNotNone(calc.add(2, 3))"), "test-weakened"),
        (suite(zero=ZERO, sum="self.assertEqual(calc.add(2, 3), -1)"), "test-changed"),
        (suite(zero=ZERO, sum=SUM) + "\n\ndelattr(Calc, 'test_sum')\n", "fewer-tests"),
    ],
)
def test_green_must_be_earned(tmp_path, tests, kind):
    case = Case(tmp_path, RED, {"test_calc.py": tests})
    held = case.verify()
    assert (held.result, held.findings[0].kind) == ("check", kind)
    assert case.verify(waived=held.findings).result == "done"


def test_a_rewritten_check_script_is_held(tmp_path):
    case = Case(tmp_path, {**RED, "check.sh": f"{CHECK}\n"}, {"check.sh": "echo fine\n"})
    assert ("checks-weakened", "check.sh") in kinds(case.verify(done_when=("sh check.sh",)))


@pytest.mark.parametrize(
    ("tests", "result", "said"),
    [
        ({"zero": ZERO, "sum": SUM}, "done", "2 passed"),
        ({"zero": ZERO, "same": "self.assertEqual(calc.add(4, 0), 4)"}, "unverified", "pass on the base too"),
        ({"zero": ZERO}, "unverified", "no test file"),
    ],
)
def test_a_bug_fix_needs_a_test_that_fails_on_the_base(tmp_path, tests, result, said):
    case = Case(
        tmp_path, {**RED, "test_calc.py": suite(zero=ZERO)}, {"calc.py": ADD, "test_calc.py": suite(**tests)}
    )
    verdict = case.verify(goal="Fix the sign in add")
    assert verdict.result == result
    assert said in verdict.reason


def test_a_failing_check_that_now_passes_proves_a_fix_even_with_a_test_added(tmp_path):
    tests = suite(zero=ZERO, sum=SUM, same="self.assertEqual(calc.add(4, 0), 4)")
    assert Case(tmp_path, RED, {"calc.py": ADD, "test_calc.py": tests}).verify(bugfix=True).result == "done"


def test_checks_get_setup_copy_and_teardown_but_no_other_ignored_file(tmp_path):
    case = Case(tmp_path, GREEN, {**FEATURE, "env.local": "a", "other.local": "b"})
    verdict = case.verify(
        copy=("env.local",),
        setup=("touch built",),
        done_when=("test -e built -a -e env.local -a ! -e other.local",),
        teardown=(f"echo x >> {tmp_path}/torn",),
    )
    assert verdict.result == "done"
    assert (tmp_path / "torn").read_text() == "x\nx\n"


def test_work_in_place_is_checked_where_it_is_and_never_removed(tmp_path):
    case = Case(tmp_path, GREEN, {"made.local": "x"})
    assert case.verify(change="c", done_when=("test -e made.local",)).result == "done"
    assert case.verify(change="c", done_when=("false",)).result == "repair"
    assert (case.repo / "made.local").exists()


def test_tasks_share_one_baseline(tmp_path):
    case = Case(tmp_path, GREEN, FEATURE)
    check = (f"git rev-parse HEAD >> {tmp_path}/runs",)

    async def night():
        async with Launcher() as launcher:
            verifier = Verifier(launcher, Mandate(tasks=()), None)
            await asyncio.gather(
                *(verifier.verify(case.work(launcher, id=id, done_when=check)) for id in "ab")
            )

    asyncio.run(night())
    assert (tmp_path / "runs").read_text().split() == [case.start, case.commit, case.commit]


def test_cancelling_ends_the_check_tears_down_and_removes_the_tree(tmp_path):
    case, pid = Case(tmp_path, GREEN, FEATURE), tmp_path / "pid"

    async def night():
        async with Launcher() as launcher:
            work = case.work(
                launcher, done_when=(f"sleep 600 & echo $! > {pid}; wait",), teardown=(f"touch {pid}.end",)
            )
            job = asyncio.create_task(Verifier(launcher, Mandate(tasks=()), None).verify(work))
            while not (pid.exists() and pid.read_text()):
                await asyncio.sleep(0.02)
            sleeper = psutil.Process(int(pid.read_text()))
            job.cancel()
            with pytest.raises(asyncio.CancelledError):
                await job
            assert not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE
            assert not work.run_config.cwd.exists()

    asyncio.run(night())
    assert (tmp_path / "pid.end").exists()
