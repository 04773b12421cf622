"""A model that follows a script, on loopback: for the self-test, the demo and the tests.

`steps` are what a script is made of, `script` picks the next one from the `request` alone, and `server`
serves it as Anthropic's Messages API.
"""

__all__ = ["request", "script", "server", "steps"]
