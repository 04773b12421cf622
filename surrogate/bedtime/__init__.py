"""What the user does before sleep."""
