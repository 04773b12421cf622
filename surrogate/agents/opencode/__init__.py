"""OpenCode, over ACP.

`user` reads the user's model and login. `adapter` has the profile: the settings that make OpenCode ask
before each call, and the reading of its database, which alone tells the spend while a turn goes on.
"""

__all__ = ["adapter", "user"]
