"""What the pages and the phone say beyond `words`, and the night's own logged sentences in Chinese."""

import tomllib

from surrogate.report.templating import shipped
from surrogate.report.words import PHRASES, Words

_TABLES = tomllib.loads((shipped("templates") / "page.words.toml").read_text(encoding="utf-8"))


class PageWords(Words):
    phrases = PHRASES | _TABLES["phrases"]

    @property
    def tag(self) -> str:
        return "zh-CN" if self.lang == "zh" else "en"

    def logged(self, text: str) -> str:
        """Our own sentences in the reader's language. Any other stays as it is."""
        if self.lang != "zh":
            return text
        sentences = text.replace(". ", ".\0").split("\0")
        return _TABLES["logged"].get(text) or " ".join(map(_in_chinese, sentences))


def _in_chinese(sentence: str) -> str:
    for english, chinese in _TABLES["logged"].items():
        if (parts := _fillings(english.split("{}"), sentence)) is not None:
            return str(chinese.format(*parts))
    return sentence


def _fillings(fixed: list[str], sentence: str) -> list[str] | None:
    """What stands between the fixed parts, if the sentence has them all."""
    if len(fixed) == 1 or not (sentence.startswith(fixed[0]) and sentence.endswith(fixed[-1])):
        return [] if [sentence] == fixed else None
    rest, parts = sentence[len(fixed[0]) : len(sentence) - len(fixed[-1])], []
    for between in fixed[1:-1]:
        part, found, rest = rest.partition(between)
        if not found:
            return None
        parts.append(part)
    return [*parts, rest]
