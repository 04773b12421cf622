"""Stop the process, and separately fail the write, at every durable write and change of a ref.

Run: python benchmarks/fault_points.py [PART PARTS]
tests/support/fault_points.py has the method. With `2 4`, it tries the second of four shares of the trials.
"""

import random
import sys
from collections import Counter

from throwaway import throwaway_project

from tests.support.fault_points import FaultPoints


def main(part: int = 1, parts: int = 1) -> int:
    results: Counter[str] = Counter()
    with throwaway_project() as project:
        night = FaultPoints(project)
        points = {(trial.phase, trial.command, trial.point): trial.what for trial in night.trials}
        print(
            f"{len(night.trials)} trials at {len(points)} points: {dict(Counter(points.values()))}",
            flush=True,
        )
        # Shuffled, so that a run that is cut short is still a fair sample.
        random.Random(0).shuffle(night.trials)
        for trial in night.trials[part - 1 :: parts]:
            try:
                results["recovered" if night.attempt(trial) else "point not reached"] += 1
            except Exception as error:
                results["FAILED"] += 1
                print(f"\nFAILED {trial}: {error}", flush=True)
            print(dict(results), file=sys.stderr, flush=True)
    print(dict(results))
    return bool(results["FAILED"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
