"""How long a library takes to load, and a runaway file to be refused. Run: python benchmarks/inputs.py"""

import tempfile
import time
from pathlib import Path

from surrogate.core.errors import BadInput
from surrogate.core.preferences import Preference
from surrogate.store.library import read_library
from surrogate.store.yaml_writer import yaml_text


def library(size: int) -> str:
    entries = [
        Preference(
            id=f"entry-{number}",
            situation="A client component needs to fetch or cache data from the server",
            prefer="The query library that the project already uses",
            over=("fetching by hand", "a second library"),
            why="Loading states and races are easy to get wrong.",
            confidence="high",
        )
        for number in range(size)
    ]
    return yaml_text({"preferences": entries})


FILES = {
    "500 entries": library(500),
    "2,000 entries": library(2000),
    "50 MB": "a: b\n" * 10_000_000,
    "100,000 levels": "a: " + "[" * 100_000,
    "aliases for 3^60 values": "- &a0 x\n"
    + "".join(f"- &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60)),
    "490,000 values in under 1 MB": "a: [" + "x," * 490_000 + "]",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "library.yaml")
        for name, text in FILES.items():
            path.write_text(text, "utf-8")
            began, outcome = time.process_time(), "loaded"
            try:
                read_library(path)
            except BadInput:
                outcome = "refused"
            print(f"{name:30} {outcome:8} {time.process_time() - began:6.2f} s of CPU")


if __name__ == "__main__":
    main()
