"""The mandate, the rules and the night, with no I/O and no clock."""
