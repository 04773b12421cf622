import subprocess
import sys

from tests.support.cli import ROOT


def benchmark(*args):
    return subprocess.run(
        [sys.executable, ROOT / "benchmarks" / "learning.py", *args], capture_output=True, text=True
    )


def test_with_no_judge_repeats_are_learned_and_nothing_else_is_answered():
    shown = benchmark("--judge", "none").stdout
    assert "Wrong: 0 of 179 rulings, of which 19 were answers" in shown


def test_a_recorded_run_stops_with_batches_where_replies_are_missing(tmp_path):
    assert benchmark("--replay", tmp_path).returncode == 3
    assert "agent_asked" in next(tmp_path.glob("batches/*.md")).read_text()
