"""Planning a task and placing it."""
