"""Gemini CLI, over ACP.

`adapter` has the profile: the user's model and login, and the policy that makes it ask before each call.
`scripted` serves the scripted model in Google's format.
"""

__all__ = ["adapter"]
