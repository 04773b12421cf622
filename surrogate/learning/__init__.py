"""Turning the user's answers into preferences."""
