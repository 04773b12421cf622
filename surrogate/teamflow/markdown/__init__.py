"""The Markdown mandate and preference library of team-flow's skill.

Each is parsed into the tree that the same file in YAML would give, so `store` validates both alike.
"""

__all__ = ["library", "mandate"]
