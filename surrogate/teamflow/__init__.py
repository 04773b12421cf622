"""team-flow's evidence and files."""
