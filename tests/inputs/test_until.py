from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surrogate.core.language.durations import seconds_in, spelled
from surrogate.core.language.until import deadline

BERLIN = ZoneInfo("Europe/Berlin")
BEDTIME = datetime(2026, 12, 25, 23, 0, tzinfo=BERLIN)

SPELLINGS = {
    "2026-12-26 07:00": (
        "07:00|7:00|7am|7 AM|7 a.m.|7：00|０７:００|“07:00”|07:00:00|8h|8 hours|in 8h|480m|8小时|"
        "八个小时|7点|早上7点|明早七点|明天早上7:00|2026年12月26日 7点|12月26日早上7点|"
        "tomorrow 7am|tomorrow at 7:00|2026-12-26 07:00|2026-12-26T07:00|2026/12/26 7:00|"
        "26.12.2026 07:00|12/26/2026 7:00 am|26 Dec 2026 07:00|Dec 26, 2026 7am|26-Dec-2026 07:00|"
        "Sat, 26 December 2026 07:00|December 26th 7am|7am Dec 26|"
        "2026-12-26T06:00:00Z|2026-12-26T14:00:00+08:00|2026-12-26 01:00 -0500|06:00 UTC"
    ),
    "2026-12-26 00:30": "1h30m|1h 30m|1.5h|90 min|一个半小时|1小时30分钟|12:30am|0:30",
    "2026-12-26 07:30": "7点半|7点30分|7.30am",
    "2026-12-25 23:30": "23:30|11:30pm|晚上11点半|半小时|今晚十一点半",
    "2026-12-26 00:00": "midnight|24:00|12am|今晚12点",
    "2026-12-26 01:00": "今晚1点|凌晨1点",
    "2026-12-26 12:00": "noon|12pm|中午12点",
    "2026-12-26 23:00": "23:00",
    "2027-01-02 07:00": "Jan 2 7am",
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_spellings(expected):
    ends = {text: f"{deadline(text, BEDTIME):%F %R}" for text in SPELLINGS[expected].split("|")}
    assert ends == dict.fromkeys(ends, expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("7", "bare number"),
        ("07h30", "time of day or a length"),
        ("01/02/2027 07:00", "either way round"),
        ("2026-12-26", "no time of day"),
        ("2026-12-26 24:00", "start or the end"),
        ("2026-12-25 07:00", "not in the future"),
        ("Dec 24 7am", "not in the future"),
        ("0h", "not in the future"),
        ("25:00", "hour"),
        ("2027-02-30 07:00", "day"),
        ("7:00 PST", "no time of day"),
        ("999999999d", "too far"),
    ],
)
def test_what_is_unclear_or_past_is_refused_with_the_fix(text, cause):
    with pytest.raises(ValueError, match=f"{cause}.*; write a time"):
        deadline(text, BEDTIME)


@pytest.mark.parametrize(("month", "day", "hours"), [(3, 28, 7), (10, 24, 9)])
def test_a_night_across_a_clock_change(month, day, hours):
    now = datetime(2026, month, day, 23, 0, tzinfo=BERLIN)
    assert deadline("7:00", now).hour == 7
    assert deadline("7:00", now) - now == timedelta(hours=hours)
    assert deadline("8h", now) - now == timedelta(hours=8)


def test_tomorrow_after_midnight_is_the_coming_morning():
    assert deadline("明早7点", BEDTIME + timedelta(hours=2)) == deadline("7am", BEDTIME)


@given(st.text("0123456789:-/. ampth点半明晚十", max_size=22))
def test_any_text_gives_a_later_time_or_a_fix(text):
    try:
        assert deadline(text, BEDTIME) > BEDTIME
    except ValueError as error:
        assert "write a time" in str(error)


@given(st.integers(0, 10**6))
def test_lengths_read_back(quarters):
    assert seconds_in(spelled(quarters / 4)) == quarters / 4
