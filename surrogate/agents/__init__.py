"""Driving coding agents, as workers on a task and as models that answer one prompt.

`core.agent_table` has one record for each agent, and `registry` turns its name into its `adapter`. An
adapter gives a `worker`, which runs one turn and calls back for questions and tool calls, and a `model`.
It also knows the agent's login, keys and probes. Each agent has a folder, and no other package needs to
know which agent it is dealing with. `scripted` is a model on loopback, for self-tests and the demo.
"""

__all__ = ["adapter", "asking", "model", "registry", "scripted", "worker"]
