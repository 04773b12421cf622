"""Everything that is kept on disk: the home, the user's files and the log.

`home` knows where each file lives. A user's file is first parsed into a `document` tree in which every value
knows its line; `values` and `mandate_keys` then turn that tree into typed values, and gather every mistake.
`journal` is the log's only writer, and `log` reads it and checks its hash chain. The preference `library` is
the user's files, with the `overlay` of learned changes applied on top.
"""

__all__ = [
    "accepted",
    "activity",
    "diagnostics",
    "document",
    "home",
    "journal",
    "library",
    "library_reader",
    "library_writer",
    "log",
    "mandate_file",
    "mandate_keys",
    "markdown",
    "overlay",
    "presence",
    "settings",
    "suspension",
    "values",
    "yaml_writer",
]
