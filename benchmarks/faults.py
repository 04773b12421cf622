"""Kill coordinators at random moments, and compare each night with an undisturbed one.

Run: python benchmarks/faults.py [KILLS]
After each kill: no child survives, and the log's earlier bytes are unchanged. After each night: the log
verifies, each question has one ruling, and the states and files are those of the undisturbed night.
"""

import random
import sys

from throwaway import throwaway_project

from tests.support import faults


def main(wanted: int) -> None:
    kills = nights = 0
    with throwaway_project() as project:
        expected, seconds = faults.undisturbed(project)
    while kills < wanted:
        sandbox = "on" if nights % 2 else "off"
        with throwaway_project() as project:
            found, more = faults.disturbed(project, random.Random(nights), seconds / 3, 20, sandbox=sandbox)
        assert found == expected, f"seed {nights}: {found} is not {expected}"
        kills, nights = kills + more, nights + 1
        print(f"{kills} kills in {nights} nights, each of which ended as the undisturbed one", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
