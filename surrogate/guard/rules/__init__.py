"""Commands that cross a red line, as data. `surrogate.guard.patterns` describes the notation."""
