"""When the night ends: a length of time, a time of day, or a date and time."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from surrogate.core.language.durations import arabic, seconds_in
from surrogate.core.text import folded, head

FIX = "write a time (07:00, 7am), a length (8h, 1h30m), or a date and time (2030-01-31 07:00)"
# Said before this hour, "tomorrow" is the morning after the sleep that is about to begin.
DAWN = 5

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTHS.split(), 1) for spelling in (name, name[:3])
}
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:,?[ -](?P<year>\d{4}))?"
_DATES = [
    re.compile(rf"(?<![\d:+-]){pattern}(?![\d:])t?(?![a-z])")
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})",
        rf"{_DAY}[ -](?:of )?{_MONTH}{_YEAR}",
        rf"{_MONTH} {_DAY}{_YEAR}",
    )
] + [re.compile(r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号號]")]
_WEEKDAY = re.compile(r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?")
_TOMORROW = re.compile(r"tomorrow|明天|明日|次日|明(?=[早晚晨])")
_FILLER = re.compile(r"\b(?:at|by|until|in the|o'clock)\b|,|之?前$")
_TODAY = re.compile(r"today|\bthis\b|今天|今日|今(?=[早晨])")
_MORNING = re.compile(r"(?<![a-z])a\.?m\b\.?|morning|早上|早晨|上午|凌晨|清晨|早|晨")
_EVENING = re.compile(r"(?<![a-z])p\.?m\b\.?|afternoon|evening|下午|傍晚|tonight|今?晚上?")
_PAST_MIDNIGHT = re.compile(r"(?<![:\d])24[:点]|midnight|午夜|晚上? ?(?:12|0?[0-4])[:点]")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r"|(?P<chinese> ?[点點时時])(?:钟|整|(?P<half>半)| ?(?P<fen>\d\d?) ?分?)?)?"
    r" *(?P<zone>(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?)"
)


@dataclass(frozen=True)
class _Moment:
    clock: time
    zone: tzinfo | None
    year: int | None
    month_day: tuple[int, int] | None
    days_ahead: int | None


def deadline(text: str, now: datetime) -> datetime:
    """The end of a night that starts `now`, whose zone must be the user's. Raises ValueError with the fix."""
    end = parse_until(text)
    try:
        instant = now.astimezone(UTC) + end if isinstance(end, timedelta) else _next(end, now)
        local = instant.astimezone(now.tzinfo)
    except OverflowError:
        raise ValueError(f"{text!r} is too far away; {FIX}") from None
    if instant.timestamp() <= now.timestamp():
        raise ValueError(f"{text!r} is not in the future (it is now {now:%Y-%m-%d %H:%M}); {FIX}")
    # Python subtracts two times of one zone by the wall clock. A fixed offset keeps such sums true.
    return local.astimezone(timezone(local.utcoffset() or timedelta()))


def parse_until(text: str) -> timedelta | _Moment:
    """Read the words without a clock. Raises ValueError with the fix."""
    words = arabic(folded(head(text, 100)).strip("\"'“”‘’"))
    if re.fullmatch(r"0\dh\d*", words):
        raise ValueError(f"{text!r} could be a time of day or a length; {FIX}")
    try:
        seconds = seconds_in(words)
        return _moment(words) if seconds is None else timedelta(seconds=seconds)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{head(text, 100)!r} is no end time ({error}); {FIX}") from None


def _moment(words: str) -> _Moment:
    year = month_day = None
    if found := next(filter(None, (pattern.search(words) for pattern in _DATES)), None):
        year, month_day = int(found["year"]) if found["year"] else None, _month_and_day(found.groupdict())
        date(year or 2000, *month_day)
        words = _WEEKDAY.sub("", words.replace(found[0], " "))
    if (month_day or _TOMORROW.search(words)) and _PAST_MIDNIGHT.search(words):
        raise ValueError("that could be the start or the end of the day")
    words, tomorrow = _TOMORROW.subn("", words)
    words, today = _TODAY.subn("", words)
    clock, zone = _clock(_FILLER.sub("", words).strip())
    return _Moment(clock, zone, year, month_day, 1 if tomorrow else 0 if today else None)


def _month_and_day(parts: dict[str, str]) -> tuple[int, int]:
    if "month" in parts:
        return _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    month, day = sorted((int(parts["first"]), int(parts["second"])))
    if month != day <= 12:
        raise ValueError("day and month could be either way round")
    return month, day


def _clock(words: str) -> tuple[time, tzinfo | None]:
    words = {"noon": "12:00", "中午": "12:00", "midnight": "0:00", "午夜": "0:00"}.get(words, words)
    night = bool(re.search("晚|tonight", words))
    words, morning = _MORNING.subn("", words)
    words, evening = _EVENING.subn("", words.removeprefix("中午") if "12" in words else words)
    found = _CLOCK.fullmatch(words.strip())
    if not found or (morning and evening):
        raise ValueError("it names no time of day that is known")
    hour = int(found["hour"])
    if not (morning or evening or found["chinese"] or ":" in words):
        raise ValueError("a bare number could be a time of day or a length")
    if morning and hour > 12:
        raise ValueError("that hour is not in the morning")
    if hour == 24 or (hour == 12 and (morning or night)):
        hour = 0
    elif evening and (DAWN if night else 0) <= hour < 12:
        hour += 12
    minute = 30 if found["half"] else int(found["minute"] or found["fen"] or 0)
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    zone = timezone(-offset if found["sign"] == "-" else offset) if found["zone"] else None
    return time(hour, minute, int(found["second"] or 0)), zone


def _next(moment: _Moment, now: datetime) -> datetime:
    here = now.astimezone(moment.zone or now.tzinfo)
    if moment.month_day:
        # A date with no year is next year's only around New Year; any other past date is a slip.
        new_year = here.month == 12 and moment.month_day[0] == 1
        days = [date(moment.year or here.year + new_year, *moment.month_day)]
    else:
        soonest = moment.days_ahead is None or (moment.days_ahead == 1 and here.hour < DAWN)
        days = [
            here.date() + timedelta(ahead) for ahead in ((0, 1) if soonest else (moment.days_ahead or 0,))
        ]
    # When the clocks go back an hour comes twice, and the second may still lie ahead.
    times = [datetime.combine(day, moment.clock.replace(fold=f), here.tzinfo) for day in days for f in (0, 1)]
    return next((end for end in times if end.timestamp() > now.timestamp()), times[0]).astimezone(UTC)
