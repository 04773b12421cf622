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
        """In the reader's language if it is one of our own sentences, and otherwise as it is."""
        for english, chinese in _TABLES["logged"].items() if self.lang == "zh" else ():
            before, slot, after = english.partition("{}")
            if text == english or (slot and text.startswith(before) and text.endswith(after)):
                part = text[len(before) : len(text) - len(after)]
                # Several sentences may begin and end like one.
                if ". " not in part:
                    return str(chinese.format(part))
        return text
