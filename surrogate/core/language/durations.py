"""Lengths of time as people write them: 90s, 15m, 1h30m, 8 hours, 两个半小时."""

import re

from surrogate.core.text import folded

_UNITS = {
    **dict.fromkeys(("d", "day", "days", "天"), 86400.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "小时", "个小时", "小時", "个钟头"), 3600.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes", "分", "分钟", "分鐘"), 60.0),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒", "秒钟"), 1.0),
    "ms": 0.001,
}
_PART = re.compile(rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?({'|'.join(sorted(_UNITS, key=len, reverse=True))}) ?")
_DIGITS = str.maketrans("零〇一二两三四五六七八九", "001223456789")


def arabic(text: str) -> str:
    """Chinese numbers below a hundred, as digits."""
    return re.sub(r"(\d?)十(\d?)", lambda tens: (tens[1] or "1") + (tens[2] or "0"), text.translate(_DIGITS))


def seconds_in(text: str) -> float | None:
    """None when the text is no length of time."""
    text = re.sub(r"^(?:in |for |\+)|(?:以后|之后|后|後)$|\band ", "", arabic(folded(text)))
    text = re.sub(r"(\d*)个?半个?(?=小时)", lambda half: f"{half[1] or 0}.5", text)
    if not text or _PART.sub("", text):
        return None
    return sum(float(amount) * _UNITS[unit] for amount, unit in _PART.findall(text))


def spelled(seconds: float) -> str:
    """The short form, which `seconds_in` reads back."""
    minutes, rest = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    parts = ((hours, "h"), (minutes, "m"), (rest, "s"))
    return "".join(f"{amount:.9f}".rstrip("0").rstrip(".") + unit for amount, unit in parts if amount) or "0s"
