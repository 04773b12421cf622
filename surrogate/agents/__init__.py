"""Coding agents, as workers and as models."""
