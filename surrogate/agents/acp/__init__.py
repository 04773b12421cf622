"""Agents that speak the Agent Client Protocol, as workers and as models.

`process` starts one and carries its messages. A `conversation` opens or loads a session and prompts it. It
puts each request for permission to the guard, in the terms of `calls`, and each form to the surrogate, in
the terms of `forms`. What differs between agents is in a `profile`: the command, the login, and the
settings that make it ask. The protocol leaves asking to the agent, so `selftest` tries what it really does.
"""

__all__ = ["adapter", "scripted"]
