"""Servers on loopback, for a task's network to reach or not."""

import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(server):
    with server:
        server.port, server.seen, server.daemon_threads = server.server_address[1], [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Web(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.path, self.headers))
        self.reply(self.server.pages.get(self.path, body or b"hello"))

    def do_CONNECT(self):
        """As a proxy whose every tunnel ends here."""
        self.server.seen.append((self.path, self.headers))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.close_connection = False

    do_POST = do_GET

    def reply(self, body):
        self.send_response(200)
        self.send_header("content-type", "text/html" if body.startswith(b"<") else "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _WebServer(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        # HTTPServer's own looks the host's name up.
        socketserver.TCPServer.server_bind(self)


def web(pages=None, address="127.0.0.1", tls=None):
    """Serves `pages` by path. Any other path gives back the request's body, or `hello`."""
    server = _WebServer((address, 0), _Web)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.pages = {} if pages is None else pages
    return serving(server)


class _Socks(_Web):
    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        host = self.rfile.read(self.rfile.read(5)[4]).decode()
        self.server.seen.append((f"{host}:{struct.unpack('!H', self.rfile.read(2))[0]}", {}))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


def socks():
    """A SOCKS5 proxy whose every tunnel ends at a web server of its own."""
    server = _WebServer(("127.0.0.1", 0), _Socks)
    server.pages = {}
    return serving(server)


def resolve_names(monkeypatch, **addresses):
    """In this process, `NAME.test` leads to the given address, and no other name is looked up."""
    real, asked = socket.getaddrinfo, []

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        asked.append(host)
        return real(addresses.get(host.split(".")[0], host), port, family, type, proto, socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


def certificate(folder, address="127.0.0.1"):
    """A server's TLS context. Its self-signed certificate is left in the folder, as `cert.pem`."""
    # Behind any proxy, Node checks an address's certificate against the name localhost.
    names = f"IP:{address},DNS:localhost"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={names}"
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(["openssl", *request.split(), *files], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context
