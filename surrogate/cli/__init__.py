"""The command line. This file imports nothing, so that a worker's calls start fast."""
