"""Messages to the user's phone, with no open port.

A hold or a notice is put in the `outbox` of every channel, and sent from there unless it is within the quiet
hours or the channel is down. `channels` has what they share, and the one-way apprise addresses. `ntfy` and
`telegram` also bring replies back, which `serve` turns into answers. A button carries one of the `tickets`,
which says what hold it answers.
"""

__all__ = ["channels", "ntfy", "outbox", "telegram", "tickets"]
