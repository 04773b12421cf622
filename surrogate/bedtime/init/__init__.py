"""Starting a preference library."""
