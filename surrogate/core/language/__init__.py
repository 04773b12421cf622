"""Every English and Chinese heuristic."""
