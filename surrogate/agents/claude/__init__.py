"""Claude Code, as a worker and as a model. Only modules that are imported late may import its SDK."""
