"""Seeded random sequences of the user's acts, workers' turns, crashes and clock jumps against the pure core.

Run: python benchmarks/sequences.py [SEQUENCES]
In each: no ruling is lost or doubled, no hold closes without an answer unless the user voids it, and
answering the holds and resuming finishes every task. tests/support/simulation.py has the method.
"""

import sys
from collections import Counter

from tests.support.simulation import run_sequence

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    kinds = sum(map(run_sequence, range(count)), Counter())
    print(f"{count:,} sequences with {kinds.total():,} events broke no rule: {dict(kinds.most_common())}")
