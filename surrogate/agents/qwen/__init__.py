"""Qwen Code, over ACP.

`adapter` has the profile: the user's model and key, and the settings that make it ask before each call.
"""

__all__ = ["adapter"]
