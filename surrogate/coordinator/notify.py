"""Messages to the addresses in the user's own settings. Failing to send one never harms the night."""

import threading

from surrogate.core.errors import SurrogateError
from surrogate.store.home import Home
from surrogate.store.settings import load_settings

PATIENCE = 30


def notify(home: Home, title: str, body: str) -> str | None:
    """Says what went wrong, without the address, which is a secret."""
    try:
        addresses = list(load_settings(home).notify)
    except SurrogateError as error:
        return f"No notification was sent: {error}"
    if not addresses:
        return None
    import apprise

    delivered: list[bool] = []

    def send() -> None:
        sender = apprise.Apprise()
        understood = sender.add(addresses)
        sent = sender.notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT)
        delivered.append(bool(understood and sent))

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    thread.join(PATIENCE)
    return None if delivered == [True] else "A notification could not be sent. Check `notify` in config.yaml."
