"""Finding out whether a night could run on this machine.

A probe looks at one thing and changes nothing. `probes` lists them and runs them all, for `surrogate doctor`.
`readiness` runs those that one night needs, for `surrogate start`.
"""

__all__ = ["logins", "probes", "readiness"]
