"""The world outside a sandbox, on a guest's own loopback. Usage: mock_hosts.py DIRECTORY

Prints READY, and then a line for each DNS query, HTTP request and use of the proxy.

  53     DNS: see ADDRESSES. Any other name is at 127.0.0.2.
  80     HTTP, for the files in DIRECTORY. /where names the address that was reached, and /socket
         is a WebSocket that echoes one message. Also on 8080, and with TLS on 443.
  3128   an HTTP proxy, which alone knows behind.test and refuses every other host
  7000   echoes lines, and says how many bytes came once the client has finished sending
"""

import base64
import hashlib
import http.server
import itertools
import os
import shutil
import socket
import socketserver
import ssl
import struct
import sys
import threading

# Each look-up of a name takes the next of its entries.
ADDRESSES = {
    "private.test": itertools.repeat(["127.0.0.3"]),
    "mixed.test": itertools.repeat(["127.0.0.3", "127.0.0.2"]),
    "moving.test": itertools.chain([["127.0.0.2"]], itertools.repeat(["127.0.0.3"])),
    "six.test": itertools.repeat([]),
}
TYPE_A, TYPE_AAAA = 1, 28


def say(line):
    os.write(1, f"{line}\n".encode())


class Dns(socketserver.BaseRequestHandler):
    def handle(self):
        query, server = self.request
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += 1 + query[at]
        name, kind = ".".join(labels), int.from_bytes(query[at + 1 : at + 3], "big")
        say(f"dns {name}")
        records = []
        if kind == TYPE_A and name != "behind.test":
            found = next(ADDRESSES[name]) if name in ADDRESSES else ["127.0.0.2"]
            records = [socket.inet_aton(address) for address in found]
        if kind == TYPE_AAAA and name == "six.test":
            records = [socket.inet_pton(socket.AF_INET6, "::1")]
        reply = query[:2] + struct.pack("!5H", 0x8180, 1, len(records), 0, 0) + query[12 : at + 5]
        for record in records:
            reply += struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(record)) + record
        server.sendto(reply, self.client_address)


class Web(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        say(f"http {self.headers['Host']}{self.path}")
        if self.path == "/socket":
            return self.echo_one_message()
        if self.path != "/where":
            return super().do_GET()
        body = f"at {self.connection.getsockname()[0].removeprefix('::ffff:')}\n".encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def echo_one_message(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        self.send_header("Sec-WebSocket-Accept", accept.decode())
        self.end_headers()
        size, mask = self.rfile.read(2)[1] & 127, self.rfile.read(4)
        text = bytes(a ^ b for a, b in zip(self.rfile.read(size), itertools.cycle(mask)))
        self.wfile.write(bytes([0x81, size]) + text + b"\x88\x00")
        self.close_connection = True


class SecureWeb(Web):
    def setup(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert.pem", "key.pem")
        context.sni_callback = lambda _, name, __: say(f"tls {name}")
        self.request = context.wrap_socket(self.request, server_side=True)
        super().setup()


class Proxy(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        request = self.rfile.readline().decode().strip()
        while self.rfile.readline().strip():
            pass
        say(f"proxy {request}")
        host, port = request.split()[1].split(":")
        if host != "behind.test":
            return self.wfile.write(b"HTTP/1.1 403 Not here\r\n\r\n")
        far = socket.create_connection(("127.0.0.4", int(port))).makefile("rwb", 0)
        self.wfile.write(b"HTTP/1.1 200 Connected\r\nVia: mock\r\n\r\n")
        threading.Thread(target=shutil.copyfileobj, args=(far, self.wfile), daemon=True).start()
        shutil.copyfileobj(self.rfile, far)


class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        count = sum(self.wfile.write(line) for line in self.rfile)
        self.wfile.write(b"%d bytes\n" % count)


class Tcp(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6
    allow_reuse_address = daemon_threads = True
    request_queue_size = 4096

    def handle_error(self, *_):
        """The relay resets the connections that it refuses."""


os.chdir(sys.argv[1])
handlers = {80: Web, 8080: Web, 443: SecureWeb, 3128: Proxy, 7000: Echo}
for port, handler in handlers.items():
    threading.Thread(target=Tcp(("::", port), handler).serve_forever, daemon=True).start()
dns = socketserver.UDPServer(("127.0.0.1", 53), Dns)
say("READY")
dns.serve_forever()
