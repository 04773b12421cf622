"""Any program, as a worker or as a model.

The brief or the prompt goes in on standard input. The guard sees none of its actions, so only the sandbox
confines such a worker.
"""

__all__ = ["adapter"]
