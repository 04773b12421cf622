"""The parts of `surrogate prefs`."""
