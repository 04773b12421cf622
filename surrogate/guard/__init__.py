"""The guard: it denies a tool call that crosses a red line, and runs nothing.

`vet.vet` judges one call under a `policy.Policy`, and gives a `verdict`. `shell` follows a command as bash
would, and hands each program that it would start to `programs`, which looks it up in the tables of `rules`.
`inline` reads code given to an interpreter, and `disk` says whose a path is. `hook` serves an agent's hook.
"""

__all__ = ["hook", "policy", "verdict", "vet"]
