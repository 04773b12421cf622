"""Classifies tool calls against the red lines."""
