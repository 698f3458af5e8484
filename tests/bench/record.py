"""Measures reading a long recording after a reboot. scripts/bench runs it as a testbed's root: once
with `make`, and after the reboot with `read`. MEGABYTES (default 500) is the largest build's size.
"""

import os
import pathlib
import statistics
import subprocess
import sys
import time

LARGEST = int(os.environ.get("MEGABYTES", 500))
SIZES = [LARGEST // 4, LARGEST // 2, LARGEST]
ROUNDS = 3
MAX_MIB = 64
RECORDINGS = pathlib.Path("/var/lib/ptyd/recordings")
FIRST_LINE = "warning: the very first line"
# A coloured build log.
BUILD = f"""
import sys
print({FIRST_LINE!r}, flush=True)
line = "[ 42%%] \\033[32mBuilding CXX object src/part%d/CMakeFiles/part.dir/file%d.cc.o\\033[0m\\n"
megabyte = "".join(line % (n % 97, n) for n in range(13000)).encode()[:999999] + b"\\n"
for _ in range(int(sys.argv[1])):
    sys.stdout.buffer.write(megabyte)
"""


def ptyctl(*arguments):
    """Runs it as alice. Gives its output, the seconds that it took, and its peak memory in MiB."""
    start = time.monotonic()
    # The peak of a process that exec'd counts what it held before, so this is an upper bound.
    child = subprocess.Popen(
        ["ptyctl", *arguments], user="alice", group="alice", extra_groups=["ptyd"], cwd="/",
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
    )
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f"ptyctl {' '.join(arguments[:3])} failed"
    return output, time.monotonic() - start, usage.ru_maxrss / 1024


def daemon_peak_mib():
    pid = subprocess.check_output(["systemctl", "show", "--value", "-p", "MainPID", "ptyd"], text=True)
    status = pathlib.Path(f"/proc/{pid.strip()}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def drop_from_page_cache():
    for path in RECORDINGS.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def build(name, megabytes, *options):
    start = time.monotonic()
    ptyctl("spawn", "--name", name, *options, "--", "python3", "-c", BUILD, str(megabytes))
    ptyctl("wait", name)
    return time.monotonic() - start


def make():
    print("| A build of | takes, s | with `--record` |\n|---|---|---|")
    for size in SIZES:
        plain, recorded = build("plain", size), build(f"build-{size}", size, "--record")
        print(f"| {size} MB | {plain:.2f} | {recorded:.2f} |", flush=True)
    print(f"\nThe daemon's peak while it recorded: {daemon_peak_mib():.1f} MiB.\n")


def read():
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", RECORDINGS], text=True)
    assert kind.strip() != "tmpfs", "the recordings are not on a disk"
    print("| After a reboot | `read --grep`, s | ms for each MB | its peak, MiB | `--tail 10`, s |")
    print("|---|---|---|---|---|")
    peaks = []
    for size in SIZES:
        rounds = []
        for _ in range(ROUNDS):
            drop_from_page_cache()
            output, seconds, peak = ptyctl("read", "-n", "--grep", "warning", f"build-{size}")
            assert output == f"1:{FIRST_LINE}\n", output
            rounds.append(seconds)
            peaks.append(peak)
        seconds = statistics.median(rounds)
        tail = ptyctl("read", "--tail", "10", f"build-{size}")[1]
        print(
            f"| {size} MB | {seconds:.2f} | {seconds * 1000 / size:.1f} | {max(peaks[-ROUNDS:]):.1f} "
            f"| {tail:.2f} |",
            flush=True,
        )
    print(f"\nThe daemon's peak meanwhile: {daemon_peak_mib():.1f} MiB.")
    assert max(peaks) + daemon_peak_mib() < MAX_MIB, f"together they took over {MAX_MIB} MiB"
    ptyctl("recordings", "--delete", *(f"build-{size}" for size in SIZES))


{"make": make, "read": read}[sys.argv[1]]()
