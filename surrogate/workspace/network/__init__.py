"""A network of a task's own, with one way out.

A sandbox that has a `Network` reaches nothing but its own loopback and a `proxy`, which runs in the
launcher's process and lets through only the hosts that are listed. On Linux the task has a network
`namespace`, and the proxy's listening socket is made inside it. On macOS, Seatbelt closes all else. Nothing
runs inside the sandbox to keep this up, so when the launcher dies the way out is gone. `task_network` puts
the parts together.
"""

__all__ = ["outbound", "task_network"]
