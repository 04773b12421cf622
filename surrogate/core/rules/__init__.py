"""How a question is ruled."""
