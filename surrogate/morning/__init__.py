"""What the user does after the night."""
