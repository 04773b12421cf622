"""Codex, as a worker and as a model, through `codex app-server`."""
