"""The home, the user's files and the log."""
