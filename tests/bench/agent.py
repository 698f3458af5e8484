"""What a fixed day's work costs an agent, in calls and in bytes of results.

It runs in a testbed, as a user. Each step is done by `ptyctl mcp`, with and without --compact, and
also with no ptyd at all, which gives the text that matters:

  a shell command     what it prints into a pipe
  a line in the REPL  what Python prints for it, without prompt or echo
  keys in vim         the rows that change in tmux, but for those with only a ~, and with each run
                      of blanks as one

Statuses, prompts, row numbers and padding are thus all overhead. A step counts as answered if its
one result has every word of that text, and a command's status. It fails if a target is missed.
With --results, it also prints what the agent read.
"""

import code
import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import time

PROJECT = "/tmp/agent-bench/shop"
VIM = ["vim", "--clean", "src/cart.c"]
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "HOME": os.path.expanduser("~"), "LANG": "C.UTF-8"}
BETWEEN_WORDS = re.compile(r"^[-\d]+\||{\d+ blanks}|\s+", re.M)
MAX_RATIO = 1.25
MAX_HELLO_BYTES = 60
MAX_LIST_BYTES = 5000

FILES = {
    "README.md": "# shop\n\nAdds up a cart. Build it with `make`, and check it with `make test`.\n",
    ".gitignore": "*.o\nshop\n",
    "Makefile": "CC = gcc\nCFLAGS = -Wall -Werror\n\nshop: src/main.o src/cart.o\n"
    "\t$(CC) -o $@ $^\n\ntest: shop\n\t./shop | grep -x 'total: 1250'\n",
    "src/cart.h": "struct item {\n  int price;\n  int count;\n};\n\n"
    "int total(const struct item *items, int n);\n",
    "src/cart.c": '#include "cart.h"\n\n// TODO: discounts\n'
    "int total(const struct item *items, int n) {\n  int sum = 0;\n"
    "  for (int i = 0; i < n; i++) sum += items[i].price * items[i].amount;\n  return sum;\n}\n",
    "src/main.c": '#include <stdio.h>\n\n#include "cart.h"\n\nint main(void) {\n'
    "  struct item items[] = {{250, 3}, {500, 1}};\n"
    '  printf("total: %d\\n", total(items, 2));\n}\n',
    "prices.json": '{"apple": 250, "pear": 500, "plum": 125}\n',
}

# (part, input). Vim's steps also have their keys, and what shows once it has acted on them.
DAY = [
    *(("shell", line) for line in [
        "echo hello", "pwd", "ls", "cat README.md", "git status --short", "git log --stat --format=%s",
        "cd src", "wc -l *.c", "grep -n item *", "cat *.h *.c", "cd ..", "export MODE=debug",
        'echo "$MODE"', "test -e shop", "cat Makefile",
    ]),
    ("build", "make"),
    ("vim", "", [], "8L.*All"),
    ("vim", "/amount\n", [], "6,"),
    ("vim", "cwcount", [], r"\.count;"),
    ("vim", "", ["Escape"], r"\n +6,"),
    ("vim", ":w\n", [], "written"),
    ("vim", ":q\n", [], None),
    ("build", "make"),
    ("build", "make test"),
    *(("repl", line) for line in [
        None, "import json", "prices = json.load(open('prices.json'))", "prices",
        "sum(prices.values())", "sorted(prices, key=prices.get)", "prices['apple'] * 3 + 500",
    ]),
    *(("shell", line) for line in [
        "git diff", "cat >NOTES <<'END'\n\tC:\\temp\\new is not ours!\nEND", "cat NOTES",
        "git add -A", "git commit -qm 'Use the right field'", "git status",
        "git show --stat --patch --format=%s", "ls missing",
    ]),
]

LONG_BUILD = ("seq -f 'compiling unit%g.c' 5000; echo 'unit5000.c:7:1: error: expected a name';"
              "seq -f 'compiling unit%g.c' 5001 10000; false")


def run(*argv, **options):
    return subprocess.run(argv, cwd=PROJECT, env=ENVIRONMENT, check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def make_project():
    shutil.rmtree(PROJECT, ignore_errors=True)
    os.makedirs(f"{PROJECT}/src")
    for path, text in FILES.items():
        with open(f"{PROJECT}/{path}", "w", encoding="utf-8") as file:
            file.write(text)
    os.chdir(PROJECT)
    run("sh", "-ec", "git init -qb main; git config user.name a; git config user.email a@b;"
        "git add .; git commit -qm 'Add up a cart'")


class Bare:
    """The steps without ptyd. Each gives its text, and its status if it has one."""

    def __init__(self):
        self.bash = subprocess.Popen(["bash"], env=ENVIRONMENT, text=True, stdin=subprocess.PIPE,
                                     stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.python = code.InteractiveInterpreter()
        self.rows = []

    def shell(self, line):
        print(f"{line}\necho @@$?", file=self.bash.stdin, flush=True)
        text = ""
        while not (end := re.search(r"@@(\d+)\n", text)):
            text += self.bash.stdout.readline()
        return text[: end.start()], int(end[1])

    def repl(self, line):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.python.runsource(line or "")
        return printed.getvalue(), None

    def vim(self, text, keys, shown):
        tmux = ["tmux", "-L", "agent-bench", "-f", "/dev/null"]
        if not self.rows:
            run(*tmux, "new-session", "-d", "-x", "120", "-y", "40", *VIM)
            self.rows = [""] * 40
        else:
            run(*tmux, "send-keys", *(["-l", text] if text else keys))
        if shown is None:
            return "", 0
        deadline = time.monotonic() + 30
        while not re.search(shown, screen := run(*tmux, "capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
        before, self.rows = self.rows, screen.splitlines()
        changed = [row for row, old in zip(self.rows, before) if row not in (old, "~", "")]
        return "".join(" ".join(row.split()) + "\n" for row in changed), None


class Agent:
    """The steps through `ptyctl mcp`. Each gives the text of its result."""

    def __init__(self, compact):
        self.compact = compact
        self.server = subprocess.Popen(["ptyctl", "mcp", *["--compact"] * compact], env=ENVIRONMENT,
                                       text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.calls = 0
        self.ids = {}

    def request(self, method, params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.server.stdin, flush=True)
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, name, **arguments):
        self.calls += 1
        return self.request("tools/call", {"name": name, "arguments": arguments})["content"][0]["text"]

    def spawn(self, argv, wait):
        text = self.call("spawn", command=argv[0], args=argv[1:], description="", wait=wait)
        self.ids[argv[0]] = re.search(r"pty_\w+", text)[0]
        return text

    def shell(self, line):
        if self.compact:
            return self.call("shell", command=line)
        start = "" if "bash" in self.ids else self.spawn(["bash"], {"input": True})
        return start + self.call("write", id=self.ids["bash"], data=line + "\n", literal=True,
                                 wait={"input": True})

    def repl(self, line):
        if line is None:
            return self.spawn(["python3", "-q"], {"input": True})
        return self.call("write", id=self.ids["python3"], data=line + "\n", wait={"input": True})

    def vim(self, text, keys, shown):
        wait = {"screen": shown} if self.compact else {"idleMs": 500}
        if shown is None:
            wait = {"exit": True}
        if "vim" not in self.ids:
            return self.spawn(VIM, wait)
        return self.call("write", id=self.ids["vim"], data=text, keys=keys, wait=wait)

    def close(self):
        self.server.communicate()


def work(worker):
    """Each step's outcome, with the calls made up to its end."""
    steps = {"shell": worker.shell, "build": worker.shell, "repl": worker.repl, "vim": worker.vim}
    return [(steps[part](*step), getattr(worker, "calls", 0)) for part, *step in DAY]


def size(text):
    return len(text.encode())


def answers(result, text, status):
    has_status = status is None or re.match(rf"\[exit {status}\b", result)
    unmarked = re.sub("[«»]", "", result)
    return has_status and set(text.split()) <= set(re.split(BETWEEN_WORDS, unmarked))


def print_table(bare, compact, plain):
    """Returns the ratio of the whole day."""
    print("| Part | Steps | Calls | Text that matters, B | `--compact`, B | Ratio | JSON, B | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    names = {"shell": "Shell commands", "build": "A build that fails, then passes",
             "repl": "Python's REPL", "vim": "vim", None: "**The day**"}
    for part, name in names.items():
        steps = [i for i, step in enumerate(DAY) if part in (None, step[0])]
        calls = sum(compact[i][1] - (compact[i - 1][1] if i else 0) for i in steps)
        matters = sum(size(bare[i][0][0]) for i in steps)
        lean, full = (sum(size(results[i][0]) for i in steps) for results in (compact, plain))
        print(f"| {name} | {len(steps)} | {calls} | {matters:,} | {lean:,} | {lean / matters:.2f} "
              f"| {full:,} | {full / matters:.2f} |")
    return lean / matters


def main():
    make_project()
    bare = work(Bare())
    make_project()
    agent = Agent(compact=False)
    plain = work(agent)
    agent.close()
    make_project()
    agent = Agent(compact=True)
    compact = work(agent)
    ratio = print_table(bare, compact, plain)

    hello = size(agent.shell("echo hello"))
    listed = size(json.dumps(agent.request("tools/list", {}), separators=(",", ":"), ensure_ascii=False))
    digest = agent.shell(LONG_BUILD)
    agent.close()
    print(f"\n`echo hello` takes {hello} B, and `tools/list` {listed:,} B.")
    print(f"A build that prints {size(Bare().shell(LONG_BUILD)[0]):,} B takes {size(digest):,} B.")

    missed = [f"{step}: {result!r} lacks {truth!r}"
              for step, (truth, _), (result, _) in zip(DAY, bare, compact) if not answers(result, *truth)]
    targets = {"the ratio": ratio <= MAX_RATIO, "echo hello": hello < MAX_HELLO_BYTES,
               "tools/list": listed < MAX_LIST_BYTES, "the long build's error": "error:" in digest}
    missed += [name for name, met in targets.items() if not met]
    if "--results" in sys.argv:
        print(*(result for result, _ in compact), sep="\n")
    sys.exit("\n".join(f"Missed: {target}" for target in missed) or None)


main()
