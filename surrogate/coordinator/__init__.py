"""The loop that runs a night."""
