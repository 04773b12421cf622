"""Marks that an editor or a Chinese keyboard puts in a command, and that the shell takes for letters."""

_QUOTES = "“”‘’„‚«»‹›″′＂＇「」『』"
_DASHES = "–—−－"
_SPACES = "\u00a0\u202f\u3000"


def odd_marks(command: str) -> str | None:
    """What is wrong, as in "it has ...". Inside straight quotes such marks are meant as text."""
    quote = None
    for before, character in zip(f" {command}", command, strict=False):
        if character in "'\"" and quote in (None, character):
            quote = None if quote else character
        elif quote:
            continue
        elif character in _QUOTES:
            fix = "the shell does not take them for quotes: write \" or ' instead"
            return f"curly quotes in `{command}`, and {fix}"
        elif character in _DASHES and before == " ":
            return f"a long dash in `{command}`, which begins no option: write - or -- instead"
        elif character in _SPACES:
            return f"a wide or no-break space in `{command}`, which parts no words: write a plain one"
    return None
