"""`surrogate serve`: the live page over all nights, and the listening end of the phone channels.

`server` opens the port and runs `app`, whose every request first passes `access`. `nights` follows the logs,
and `views` renders them with the report's own templates; the browser asks for a view and waits until it
changes. A form posts to one of `actions`, which goes through the same code as the morning's commands, so
nothing here writes a log. `listener` turns replies from ntfy and Telegram into the same answers.
"""

__all__ = ["access", "background", "connect", "offer", "server"]
