"""The coordinator's peak memory when a worker commits something huge.

Run: python benchmarks/large_work.py
Each case is a night of one task, with no judge. Git's own processes are not counted.
"""

import subprocess
import sys

from throwaway import throwaway_project

from tests.support.nights import mandate, report, task

CASES = {
    "a small change": "echo x > x.py",
    "a file of 200 MB": "yes 'a line of data' | head -c 200000000 > data.txt",
    "two million lines in one file": "seq 2000000 | sed 's/^/x = /' > all.py",
    "two million lines in 200 files": 'for n in $(seq 200); do seq 10000 | sed "s/^/x$n = /" > f$n.py; done',
    "ten million in 1,000 files": 'for n in $(seq 1000); do seq 10000 | sed "s/^/x$n = /" > f$n.py; done',
}
MEASURED = """
import atexit, resource, sys
from surrogate.__main__ import main
unit = 1e6 if sys.platform == "darwin" else 1e3
atexit.register(lambda: print(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)))
main()
"""

if __name__ == "__main__":
    for name, script in CASES.items():
        with throwaway_project() as project:
            path = mandate(task(project, "job", f"{script}; git add -A; git commit -qm Add"))
            said = subprocess.run(
                [sys.executable, "-c", MEASURED, "run", path], capture_output=True, check=True
            )
            (job,) = report()["tasks"]
            print(f"{name}: {int(said.stdout.split()[-1])} MB, {job['state']} {job['diff']}", flush=True)
