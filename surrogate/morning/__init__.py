"""What the user does about a night: answer holds, overturn rulings, revise, take and clean.

`nights` finds the night, hold or ruling that the user means. What they type (`terminal`, `batch`) becomes a
`replies.UserReply`, which `acts` checks and hands to the night's coordinator to be logged. Nothing here
writes the log itself. `review` goes through the holds and inferences by keyboard, and shows each as one of
`cards`. `take` puts finished work on a branch of the user's, and `clean` removes the trees that are left.
"""

__all__ = [
    "acts",
    "batch",
    "cards",
    "clean",
    "leftovers",
    "logs",
    "nights",
    "overturn_scope",
    "overview",
    "replies",
    "review",
    "story",
    "take",
    "terminal",
]
