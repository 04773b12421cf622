"""Commands that cross a red line, as data: a file for each line.

To add a rule, give the program a row such as `"shipit shipit-cli": "launch !--local, site create|delete"`.
`surrogate.guard.patterns` describes the notation, and every row allows `--help` and `--dry-run`. A tool with
many ways to write goes in `READS_ONLY`, which lists what is allowed instead. A program whose effect depends
on a path or host gets a handler in `surrogate.guard.programs`. Then add a denied and an allowed command to a
file in `benchmarks/guard_cases/`, and run `pytest tests/guard`.
"""
