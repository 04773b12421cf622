"""Putting finished work on a fresh branch of the user's.

`take` is the way in. It picks the tasks (`choice`), has `tasks.combination` put them together on the present
tip of their base and check the result, writes the commits as the user's own (`signing`), and makes the branch
(`branches`). `unfinished` lets a second run finish a take that was killed. It prints nothing, and it never
pushes.
"""

__all__ = ["take"]
