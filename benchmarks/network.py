"""What a closed network adds to an install, with real pip and npm, on Linux.

Run: python benchmarks/network.py [ROUNDS]
Each installs 40 packages of 50 files, with no cache, from a TLS registry that this script serves on loopback.
No real network is as quick, so none hides the proxy's cost less. Open and closed runs take turns, both in the
sandbox, and each closed run makes its network anew. The target is under 10%, on the median.
"""

import asyncio
import io
import json
import os
import random
import statistics
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from surrogate.workspace.access import Network
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import task_run_config
from tests.support.servers import certificate, web

# Not 127.0.0.1, which a task reaches by a relay and not by the proxy.
ADDRESS = "127.0.0.2"
NAMES = [f"part{number}" for number in range(40)]
DATA = random.Random(0)


def package(name: str, origin: str) -> dict[str, bytes]:
    files = {f"file{number}": f"# {DATA.randbytes(5000).hex()}\n".encode() for number in range(50)}
    with zipfile.ZipFile(wheel := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(f"{name}/{path}.py", text)
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{name}-1.dist-info/RECORD", "")
    about = {"name": name, "version": "1.0.0"}
    with tarfile.open(fileobj=(tarball := io.BytesIO()), mode="w:gz") as archive:
        for path, text in (files | {"package.json": json.dumps(about).encode()}).items():
            (entry := tarfile.TarInfo(f"package/{path}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text))
    versions = {"1.0.0": about | {"dist": {"tarball": f"{origin}/{name}.tgz"}}}
    return {
        f"/simple/{name}/": f'<a href="/{name}-1-py3-none-any.whl">{name}</a>'.encode(),
        f"/{name}-1-py3-none-any.whl": wheel.getvalue(),
        f"/{name}": json.dumps(about | {"dist-tags": {"latest": "1.0.0"}, "versions": versions}).encode(),
        f"/{name}.tgz": tarball.getvalue(),
    }


async def install(root: Path, command: str, network: Network | None) -> float:
    with tempfile.TemporaryDirectory(dir=root) as tree:
        config = task_run_config(
            owner="install",
            tree=Path(tree),
            project=root / "project",
            task_dir=root / "home/task",
            home=root / "home",
            caches=root / "home/caches",
            sandboxed=True,
            network=network,
        ).widened(readable=[root / "cert.pem"])
        async with Launcher() as launcher:
            began = time.perf_counter()
            done = await launcher.shell(command, config, timeout=600)
            assert done.ok, done.stdout
            return time.perf_counter() - began


def main(rounds: int) -> None:
    # These outrank the certificate that pip is given.
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        os.environ.pop(variable, None)
    with (
        tempfile.TemporaryDirectory() as name,
        web({}, ADDRESS, certificate(Path(name), ADDRESS)) as registry,
    ):
        root, origin, names = Path(name), f"https://{ADDRESS}:{registry.port}", " ".join(NAMES)
        (root / "project").mkdir()
        for each in NAMES:
            registry.pages |= package(each, origin)
        commands = {
            "pip": f"PIP_CONFIG_FILE=/dev/null {sys.base_prefix}/bin/python3 -m pip install --no-cache-dir "
            f"--disable-pip-version-check --cert {root}/cert.pem -i {origin}/simple -t . {names}",
            "npm": f"npm install --fetch-retries 0 --no-audit --no-update-notifier --cache cache --prefix . "
            f"--cafile {root}/cert.pem --registry {origin} {names}",
        }
        closed = Network(task="install", allowed=(f"{ADDRESS}:{registry.port}",))
        for tool, command in commands.items():
            pairs = [
                [asyncio.run(install(root, command, way)) for way in (None, closed)] for _ in range(rounds)
            ]
            before, after = map(statistics.median, zip(*pairs, strict=True))
            print(f"{tool}: {before:.2f} s open, {after:.2f} s closed, {after / before - 1:+.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9)
