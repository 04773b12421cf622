"""What every channel has in common, and the one that only sends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Protocol, runtime_checkable

from surrogate.core.errors import SurrogateError

SECONDS_TO_SEND = 10


class ChannelDown(SurrogateError):
    """Its message never holds an address, since those are secrets."""


@dataclass(frozen=True)
class Button:
    label: str
    # What comes back when it is pressed.
    data: str


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Incoming:
    """A button's `data`, or else `words`, which may be in reply to a message of ours."""

    data: str | None = None
    words: str = ""
    reply_to: str | None = None
    # Who the channel says that it is from, where it knows.
    sender: str | None = None
    is_stranger: bool = False


class Channel(Protocol):
    # For people, and for the name of its files.
    name: str
    key: str

    def send(self, message: Message) -> str | None:
        """Gives the message's id if a reply can name it."""


@runtime_checkable
class TwoWayChannel(Channel, Protocol):
    def receive(self) -> Iterator[Incoming]:
        """Waits a while for replies. Each comes again until the caller has asked for the next."""


def key_of(*secrets: object) -> str:
    return sha256(repr(secrets).encode()).hexdigest()[:16]


@contextmanager
def reaching(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Not the error's own text, which quotes the address.
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise ChannelDown(f"{name} replied {status}" if status else f"{name} cannot be reached") from None
    except (ValueError, LookupError, TypeError):
        raise ChannelDown(f"the reply of {name} could not be read") from None


class AppriseAddress:
    def __init__(self, address: str, number: int) -> None:
        self._address, self.name, self.key = address, f"address {number} of `notify`", key_of(address)

    def send(self, message: Message) -> None:
        # Slow to import, and most nights have no such address.
        import apprise

        sender, plain = apprise.Apprise(), apprise.NotifyFormat.TEXT
        if not sender.add(self._address):
            raise ChannelDown(f"{self.name} is not one that apprise knows")
        if not sender.notify(title=message.title, body=message.body, body_format=plain):
            raise ChannelDown(f"{self.name} did not take it")
