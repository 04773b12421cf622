"""Opening a night, and getting back the mandate as confirmed, with the secrets that the log masks."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import reduce
from typing import NewType

from surrogate.core.errors import SurrogateError
from surrogate.core.mandate import Mandate
from surrogate.core.night.amendments import amended
from surrogate.core.night.events import NightOpened
from surrogate.core.night.state import Night
from surrogate.core.secrets import MASK
from surrogate.report.trend import counts
from surrogate.store import log, presence
from surrogate.store.home import Home
from surrogate.store.journal import create_log, now
from surrogate.store.mandate_file import load_mandate, mandate_text
from surrogate.tasks.night_secrets import known_secrets

NIGHTS_IN_THE_TREND = 14
JUST_NOW = timedelta(minutes=10)

# A mandate with its real values. `Night.mandate` is not one: there a secret reads `[secret]`.
ConfirmedMandate = NewType("ConfirmedMandate", Mandate)


def open_night(home: Home, opened: NightOpened) -> str:
    """Write the confirmed mandate and the log's first event. Gives the night's id."""
    opened = _with_earlier_nights(home, opened)
    return create_log(home, opened, mandate_text(opened.mandate), known_secrets(opened.mandate))


def same_night_cut_short(home: Home, opened: NightOpened) -> NightOpened | None:
    """The opening of a night that was killed with this very mandate and these bases, and is not yet over.

    Raises if such a night is only suspended, since a second one would do its work twice.
    """
    suspended = [night for night in presence.unfinished(home) if presence.suspension(home, night)]
    if earlier := _same_among(home, suspended, opened):
        presence.refuse_if_suspended(home, earlier.night)
    return _same_among(home, presence.cut_short(home), opened)


def same_night_begun(home: Home, opened: NightOpened) -> NightOpened | None:
    """Likewise, of one that a killed `start` had detached: it is still at work, or has only just ended."""
    marked = [night for night in home.nights() if presence.starting_file(home, night).exists()]
    earlier = _same_among(home, marked, opened)
    is_fresh = earlier and (presence.is_locked(home, earlier.night) or now() - earlier.at < JUST_NOW)
    return earlier if is_fresh else None


def _same_among(home: Home, nights: list[str], opened: NightOpened) -> NightOpened | None:
    for night_id in reversed(nights):
        with suppress(log.DamagedLog):
            earlier = log.read_night(home, night_id).opened
            same = earlier.mandate_sha256 == log.digest(mandate_text(opened.mandate).encode())
            if same and earlier.bases == opened.bases and earlier.until > now():
                return earlier
    return None


def _with_earlier_nights(home: Home, opened: NightOpened) -> NightOpened:
    history, confirmations = [], dict[str, int]()
    for number, night_id in enumerate(home.nights()[-NIGHTS_IN_THE_TREND:]):
        with suppress(log.DamagedLog, OSError):
            night = log.read_night(home, night_id)
            history.append(counts(night))
            if number == 0:
                confirmations = dict(night.opened.confirmations)
            for decision in night.decisions.values():
                kind, _, entry = (decision.ruling.basis or "").partition(":")
                if kind == "preference" and (decision.confirmed or decision.overturned):
                    confirmations[entry] = 0 if decision.overturned else confirmations.get(entry, 0) + 1
    return replace(opened, history=tuple(history), confirmations=confirmations)


def confirmed_mandate(home: Home, night: Night) -> ConfirmedMandate:
    """The log's copy if nothing in it is masked, and else the file that was saved beside the log."""
    if MASK not in repr(night.mandate):
        return ConfirmedMandate(night.mandate)
    path = home.mandate(night.id)
    if not path.exists() or log.digest(path.read_bytes()) != night.opened.mandate_sha256:
        raise SurrogateError(
            f"{path} is missing or was changed, and the night needs what the log has masked.\n"
            f"  Fix: put the file back as it was. Else, the work is on the branches night/{night.id}/"
        )
    return ConfirmedMandate(reduce(amended, night.amendments, load_mandate(path)))
