"""Measures a sandbox's network against none, and against @anthropic-ai/sandbox-runtime if that is
in /opt/srt. scripts/bench runs it as a testbed's root. The server is on the guest's loopback.
"""

import json
import os
import pathlib
import resource
import selectors
import socket
import statistics
import subprocess
import sys
import urllib.request

HOST, PORT = "bench.test", 8099
URL = f"http://{HOST}:{PORT}"
GIGABYTE, CONNECTIONS = 10**9, 1000
ROUNDS = int(os.environ.get("ROUNDS", 11))
PROJECT = "/home/alice/bench"

POLICY = f"""
[profiles.default]
default_for = ["*"]
[profiles.bench]
allow = ["*"]
sandbox = {{ hosts = ["{HOST}:{PORT}"], private_addresses = ["127.0.0.2"] }}
"""
# It lets a name resolve to a loopback address only if that is listed too, as private_addresses does.
SRT_SETTINGS = {
    "network": {"allowedDomains": [HOST, f"127.0.0.2:{PORT}"], "deniedDomains": []},
    "filesystem": {"denyRead": [], "allowWrite": [PROJECT], "denyWrite": []},
}
# What goes before a command, and the names of the processes that carry its connections.
WAYS = {
    "direct": ([], []),
    "ptyd": (["ptyctl", "run", "--profile", "bench", "--"], ["ptyd-keeper", "ptyd-relay"]),
    "sandbox-runtime": (["srt", "--settings", "srt.json", "--"], ["node", "MainThread", "socat"]),
}


def serve():
    """/N is answered with N bytes. /hold is promised one more byte than it gets."""
    block = memoryview(bytes(1 << 20))
    listener = socket.create_server(("127.0.0.2", PORT), backlog=4096)
    waiting = selectors.DefaultSelector()
    waiting.register(listener, selectors.EVENT_READ)
    print("READY", flush=True)
    while True:
        for key, _ in waiting.select():
            client = key.fileobj
            if client is listener:
                waiting.register(listener.accept()[0], selectors.EVENT_READ)
                continue
            try:
                words = client.recv(65536).split()
            except ConnectionResetError:
                words = []
            head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
            if words[1:2] == [b"/hold"]:
                client.sendall(head % 2 + b"x")
                continue
            if words:
                size = int(words[1][1:].split(b"?")[0])
                client.sendall(head % size)
                for sent in range(0, size, len(block)):
                    client.sendall(block[: size - sent])
            waiting.unregister(client)
            client.close()


def hold(count):
    held = [urllib.request.urlopen(f"{URL}/hold") for _ in range(count)]
    print("HELD", sum(len(reply.read(1)) for reply in held), flush=True)
    input()


def start(way, *command):
    path = "PATH=/usr/bin:/bin:/opt/srt/bin"
    alice = ["setpriv", "--reuid=alice", "--regid=alice", "--init-groups", "env", path]
    return subprocess.Popen(
        [*alice, "HOME=/home/alice", *WAYS[way][0], *command],
        cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def curl(way, variable, path):
    """One value of curl's `variable` for each request."""
    client = start(way, "curl", "-fsS", "-o", "/dev/null", "-w", f"%{{{variable}}} ", URL + path)
    values = [float(word) for word in client.communicate()[0].split()]
    if client.returncode != 0:
        sys.exit(f"curl failed under {way}")
    return values


def megabytes_while_holding(way, count):
    client = start(way, "python3", __file__, "hold", str(count))
    if client.stdout.readline().split() != ["HELD", str(count)]:
        sys.exit(f"{count} connections failed under {way}")
    kilobytes = 0
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text().strip() in WAYS[way][1]:
                kilobytes += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
        except (FileNotFoundError, ProcessLookupError):
            pass
    client.communicate("\n")
    return kilobytes / 1024


def set_up():
    os.makedirs(PROJECT, exist_ok=True)
    pathlib.Path(PROJECT, "srt.json").write_text(json.dumps(SRT_SETTINGS))
    subprocess.run(["chown", "-R", "alice:", PROJECT], check=True)
    pathlib.Path("/etc/hosts").write_text(f"127.0.0.1 localhost\n127.0.0.2 {HOST}\n")
    pathlib.Path("/etc/ptyd/policy.toml").write_text(POLICY)
    subprocess.run(["systemctl", "restart", "ptyd"], check=True)


def measure():
    ways = [way for way in WAYS if way != "sandbox-runtime" or os.path.exists("/opt/srt/bin/srt")]
    rates, times = {way: [] for way in ways}, {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way in ways:
            rates[way] += curl(way, "speed_download", f"/{GIGABYTE}")
            times[way] += curl(way, "time_total", "/0?[1-200]")
    rate = {way: statistics.median(rates[way]) / 1e6 for way in ways}
    time = {way: statistics.median(times[way]) * 1e3 for way in ways}
    print("| | 1 GB download | Of the direct rate | A new connection and request | Added |", end="")
    print(f" Memory with 1 connection | With {CONNECTIONS:,} |\n|---|---|---|---|---|---|---|")
    for way in ways:
        one, many = (megabytes_while_holding(way, count) for count in (1, CONNECTIONS))
        print(f"| {way} | {rate[way]:.0f} MB/s | {rate[way] / rate['direct']:.2f} |", end="")
        print(f" {time[way]:.2f} ms | {time[way] - time['direct']:.2f} ms |", end="")
        print(f" {one:.1f} MiB | {many:.1f} MiB |", flush=True)


most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
if sys.argv[1:2] == ["serve"]:
    serve()
elif sys.argv[1:2] == ["hold"]:
    hold(int(sys.argv[2]))
else:
    set_up()
    server = subprocess.Popen([sys.executable, __file__, "serve"], stdout=subprocess.PIPE)
    try:
        server.stdout.readline()
        measure()
    finally:
        server.kill()
