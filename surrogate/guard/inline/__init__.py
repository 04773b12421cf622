"""Reads short programs given on a command line, for the calls in them that cross a red line."""
