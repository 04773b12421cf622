"""The real Codex binary against the scripted model, which the user's own config.toml names."""

import json
import os
import shlex
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from surrogate.agents.codex.scripted import ScriptedResponses
from surrogate.agents.codex.settings import toml
from tests.support.cli import needs
from tests.support.repos import write_files

needs_codex = needs(shutil.which("codex"), "codex")


def user_folder():
    return Path.home() / ".codex"


def configure(config):
    text = "".join(f"{key} = {toml(value)}\n" for key, value in config.items())
    write_files(user_folder(), {"config.toml": text})


@contextmanager
def responses(conversations=None, *, judge=None, provider=None, **config):
    with ScriptedResponses(conversations, judge=judge) as model:
        config = {**model.config, **config}
        config["model_providers"]["scripted"].update(provider or {})
        configure(config)
        yield model


@contextmanager
def chatgpt(renewal):
    """ChatGPT's account and token services. `spent` lists the refresh tokens that came in."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            routes = {
                "workspace_backend_origin": server.url.replace("http", "https"),
                "account_routing_override": "NO_CONSTRAINT",
            }
            self.reply({"accounts": [{"id": "account", **routes}]} if self.path.endswith("/check") else {})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.spent += [body["refresh_token"]] if self.path == "/oauth/token" else []
            self.reply(renewal)

        def reply(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.spent = f"http://127.0.0.1:{server.server_address[1]}", []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def stand_in(monkeypatch, folder, script):
    """Put a shell script on PATH in Codex's place. It finds the real one in $real."""
    real = shlex.quote(os.path.realpath(shutil.which("codex") or "codex"))
    write_files(folder, {"codex": f"#!/bin/bash\nreal={real}\n{script}\n"})
    (folder / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
