"""Putting finished work on a branch of the user's."""
