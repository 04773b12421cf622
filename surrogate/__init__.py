"""Decision Surrogate."""
