"""Private clones, the sandbox and the one launcher."""
