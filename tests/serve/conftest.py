import subprocess

import pytest
import requests

from tests.support.cli import SURROGATE


class Served:
    """`surrogate serve` on a free loopback port, and a client that has its token."""

    def __init__(self, *flags):
        command = [*SURROGATE, "serve", *(flags or ("--port", "0"))]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.link = self.process.stdout.readline().strip()
        self.address, _, self.token = self.link.partition("/?token=")
        assert self.token, self.process.communicate()

    def ask(self, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        method = "GET" if body is None else "POST"
        return requests.request(method, self.address + path, json=body, headers=headers, timeout=90)

    def end(self):
        if self.process.returncode is None:
            self.process.terminate()
            assert "Traceback" not in (said := self.process.communicate()[1]), said


@pytest.fixture
def serve():
    started = []

    def start(*flags):
        started.append(Served(*flags))
        return started[-1]

    yield start
    for server in started:
        server.end()
