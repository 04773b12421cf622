"""Codex, through its app server.

`worker` prepares a CODEX_HOME (`settings`), starts a server whose hook reaches the guard (`guarded`,
`veto`) and runs a `conversation` over `rpc`. Each question ends a turn, so that a thread can be forked
there. `account` keeps the login fresh, and `scripted` serves the scripted model in OpenAI's format.
"""

__all__ = ["adapter", "scripted"]
