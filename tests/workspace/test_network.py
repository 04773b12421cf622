"""A task's own network. Every server here is the test's, on loopback."""

import shutil
import sys
from dataclasses import replace
from ipaddress import ip_address

import pytest

from surrogate.core.hosts import may_resolve_to, parse_pattern
from surrogate.workspace import seatbelt
from surrogate.workspace.access import Network, NetworkEntry, Sandbox
from surrogate.workspace.network.task_network import ports_in
from tests.support.cli import needs
from tests.support.nights import needs_sandbox
from tests.support.servers import resolve_names, socks, web

pytestmark = [needs_sandbox, needs(shutil.which("curl"), "curl")]


@pytest.fixture
def closed(make_run_config, launcher, tmp_path):
    """Gives a shell in a task that may reach the given hosts."""

    def make(*allowed, task="one", **more):
        (tree := tmp_path / task).mkdir(exist_ok=True)
        config = make_run_config(task, tree=tree, network=Network(task=task, allowed=allowed, **more))

        async def shell(command):
            return (await launcher.shell(command, config, timeout=60)).stdout

        shell.config = config
        return shell

    make.heard = []
    launcher.on_host = lambda *told: make.heard.append(told)
    return make


async def test_only_a_listed_port_of_this_machine_is_reached(closed):
    with web() as listed, web() as other:
        shell = closed(f"localhost:{listed.port}")
        for way in ("", "--noproxy ''", "--noproxy '' --proxytunnel"):
            assert await shell(f"curl -s {way} localhost:{listed.port}") == "hello"
            assert "hello" not in await shell(f"curl -s {way} 127.0.0.1:{other.port}")
        assert f"does not allow localhost:{other.port}" in await shell(
            f"curl -s --noproxy '' localhost:{other.port}"
        )
        assert not other.seen and ("one", f"localhost:{other.port}", False) in closed.heard


async def test_a_name_is_checked_before_it_is_looked_up_and_its_address_after(closed, monkeypatch):
    asked = resolve_names(monkeypatch, docs="127.0.0.1", api="127.0.0.1")
    with web() as server:
        shell = closed("docs.test", "*.shop.test")
        assert "does not allow other.test" in await shell("curl -s other.test")
        assert "does not allow shop.test" in await shell("curl -s shop.test")
        assert not asked
        for name in ("docs.test", "api.shop.test"):
            assert f"does not allow localhost:{server.port}" in await shell(f"curl -s {name}:{server.port}")
        assert not server.seen
        shell = closed("docs.test", f"localhost:{server.port}")
        assert await shell(f"curl -s -H 'Host: other.test' DOCS.test.:{server.port}/a?b") == "hello"
        assert (server.seen[0][0], server.seen[0][1]["host"]) == ("/a?b", f"docs.test:{server.port}")
        assert await closed(agent_hosts=("api.test",))(f"curl -s api.test:{server.port}") == "hello"


async def test_a_large_body_passes_both_ways_and_a_bad_request_gets_a_reason(closed):
    with web() as server:
        shell = closed(f"localhost:{server.port}")
        await shell("head -c 3000000 /dev/urandom > big")
        for way in ("", "--noproxy ''", "--noproxy '' --proxytunnel"):
            assert await shell(f"curl -s {way} --data-binary @big localhost:{server.port} | cmp - big") == ""
        assert "takes CONNECT" in await shell('curl -s "$http_proxy"')


async def test_the_users_own_proxy_carries_what_is_allowed(closed, monkeypatch):
    asked = resolve_names(monkeypatch)
    with web() as proxy:
        for name in ("http_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://me:p%40ss@127.0.0.1:{proxy.port}")
        shell = closed("docs.test")
        assert await shell("curl -s docs.test/a; curl -sp docs.test/b") == "hellohello"
        assert "hello" not in await shell(
            f"curl -s other.test; curl -sp other.test; curl -s localhost:{proxy.port}"
        )
        assert "p%40ss" not in await shell("env")
    assert [path for path, _ in proxy.seen] == ["http://docs.test/a", "docs.test:80", "/b"]
    assert (
        proxy.seen[0][1]["proxy-authorization"]
        == proxy.seen[1][1]["proxy-authorization"]
        == "Basic bWU6cEBzcw=="
    )
    assert "docs.test" not in asked


async def test_the_users_proxy_may_speak_socks(closed, monkeypatch):
    resolve_names(monkeypatch)
    with socks() as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5h://127.0.0.1:{proxy.port}")
        assert await closed("docs.test")("curl -s docs.test/a") == "hello"
    assert [path for path, _ in proxy.seen] == ["docs.test:80", "/a"]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has one loopback for all")
async def test_a_tasks_processes_share_its_loopback_and_no_other_task_does(closed, launcher):
    one, two = closed(), closed(task="two")
    serve = [sys.executable, "-m", "http.server", "8000", "--bind", "127.0.0.1"]
    await launcher.spawn(serve, replace(one.config, owner="service"))
    assert "Directory" in await one("curl -s --retry 50 --retry-delay 1 --retry-connrefused localhost:8000")
    assert "Directory" not in await two("curl -s localhost:8000")
    assert await two("grep -c : /proc/net/route") == "0\n"


async def test_nothing_gets_out_once_the_proxy_is_gone(closed, launcher):
    with web() as server:
        shell = closed(f"localhost:{server.port}")
        tries = f"curl -s localhost:{server.port}; curl -s --noproxy '' localhost:{server.port}"
        process = await launcher.spawn(["sh", "-c", f"echo; read _; {tries}"], shell.config, stdin=-1)
        await process.stdout.readline()
        await launcher._networks.popitem()[1].close()
        said, _ = await process.communicate(b"\n")
    # On macOS a listed port of this machine is reached without the proxy.
    assert said.count(b"hello") == (0 if sys.platform == "linux" else 1)


@pytest.mark.parametrize(
    ("listed", "address", "allowed"),
    [
        ("*.shop.test", "93.184.215.14", True),
        ("*.shop.test", "198.18.0.7", True),
        ("*.shop.test", "10.0.0.7", False),
        ("*.shop.test 10.0.0.7", "10.0.0.7", True),
        ("api.shop.test", "10.0.0.7", True),
        ("api.shop.test", "169.254.169.254", False),
        ("api.shop.test", "100.100.100.200", False),
        ("api.shop.test", "0.0.0.0", False),
        ("api.shop.test", "::1", False),
    ],
)
def test_where_an_allowed_name_may_lead(listed, address, allowed):
    patterns = map(parse_pattern, listed.split())
    assert may_resolve_to(patterns, "api.shop.test", 443, ip_address(address), is_own=False) == allowed


def test_on_macos_the_machines_own_ports_and_all_else_are_closed(tmp_path):
    netstat = "tcp4 0 0 127.0.0.1.5432 *.* LISTEN\ntcp6 0 0 ::1.6379 *.* LISTEN\ntcp4 0 0 a.5 b.443 CLOSED"
    assert (ports_in(netstat), ports_in("")) == ({5432, 6379}, None)
    entry = NetworkEntry(env={}, enter=(), open_ports=frozenset({7}), closed_ports=frozenset({5432}))

    def outbound(entry):
        rules = seatbelt.prefix(Sandbox(temp=tmp_path), tmp_path, entry)[2].splitlines()
        return [(rule[1:5], rule.split('"')[1]) for rule in rules if "remote ip" in rule or "mDNS" in rule]

    assert outbound(entry) == [("allo", "localhost:*"), ("deny", "localhost:5432"), ("allo", "localhost:7")]
    assert outbound(replace(entry, closed_ports=None)) == [("allo", "localhost:7")]
