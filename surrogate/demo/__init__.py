"""A whole night on a sample project, with the real Claude Code and a scripted model.

`sample` has the project, library and mandate, and `script` what the model says. `night` lays them out in a
throwaway home. `stage` points the agents at the scripted model whenever a command works in that home.
No other night imports this package.
"""

__all__ = ["night", "stage"]
