"""The command on a real pseudo-terminal."""

import contextlib
import os
import re
import select
import subprocess
import termios
import time

from tests.support.cli import SURROGATE

# Makes the terminal the process's own, so that Ctrl-C acts as it does for a user.
TAKE_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execv(sys.argv[1], sys.argv[1:])"
)
PAGE_OFFER = "live page now? [Y/n] "


class Terminal:
    def __init__(self, *args):
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (50, 200))
        self._modes = termios.tcgetattr(slave)[3]
        argv = [SURROGATE[0], "-c", TAKE_TERMINAL, *SURROGATE, *args]
        self._process = subprocess.Popen(
            argv, stdin=slave, stdout=slave, stderr=slave, start_new_session=True
        )
        os.close(slave)
        self.raw, self._seen = b"", 0

    @property
    def screen(self):
        return re.sub(r"\x1b\[\d*(?:;\d+)*m", "", self.raw.decode(errors="replace"))

    def _read(self, deadline):
        assert select.select([self._master], [], [], max(0, deadline - time.monotonic()))[0], self.screen
        with contextlib.suppress(OSError):
            self.raw += (data := os.read(self._master, 65536))
            return bool(data)
        return False

    def after(self, text, keys):
        deadline = time.monotonic() + 90
        while text not in self.screen[self._seen :]:
            assert self._read(deadline), self.screen
        self._seen = self.screen.index(text, self._seen) + len(text)
        os.write(self._master, keys.encode())

    def press(self, *keys):
        """One for each card, once it is on the screen."""
        for key in keys:
            self.after("[q] finish", key)

    def end(self, code=0):
        deadline = time.monotonic() + 90
        while self._read(deadline):
            # The offer of the live page would wait for a while before it took silence for a no.
            if self.screen[self._seen :].endswith(PAGE_OFFER):
                self.after(PAGE_OFFER, "n\n")
        assert self._process.wait() == code and "Traceback" not in self.screen, self.screen
        assert termios.tcgetattr(self._master)[3] == self._modes, "the terminal was not put back"
        os.close(self._master)
        return self.screen
