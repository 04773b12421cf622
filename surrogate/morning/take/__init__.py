"""Putting finished work on a fresh branch of the user's.

`take` is the way in. It picks the tasks (`choice`), replays their commits on the present tip of their base,
checks the result, and writes the commits as the user's own (`signing`). It never pushes.
"""

__all__ = ["take"]
