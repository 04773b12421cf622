"""A whole night on a sample project."""
