"""Claude Code, through its SDK.

`worker` prepares a configuration folder (`profile`), finds where to resume (`start`) and runs a
`conversation`. Every tool call passes the hook in `gate`, which asks the guard and defers a held question.
`login` lends the user's access token, and `user` reads their own settings.
"""

__all__ = ["adapter", "user"]
