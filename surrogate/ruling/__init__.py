"""Fetches what the rules ask for: the one path to a ruling."""
