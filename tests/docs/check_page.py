#!/usr/bin/python3
"""Runs the ```console blocks of a Markdown page, as alice, in one bash. Runs inside a testbed.

A line that starts with "$ " is a command, which must exit 0. It goes on after a trailing
backslash, and through a here-document. The lines below it are what it must print, on stdout and
stderr together; if there are none, it may print anything. Runs of blanks are all equal, "..."
matches anything, and a session's id or unit name matches any other.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent, indent

PAGE_SECONDS = 300
BLOCK = re.compile(r"^ *```console\n(.*?)^ *```$", re.M | re.S)
HERE_DOCUMENT = re.compile(r"(?<!<)<<-? *['\"]?(\w+)")
RANDOM_NAME = re.compile(r"(?<=pty_)[0-9a-f]{8}|[0-9a-f]{32}")


@dataclass
class Example:
    line: int
    command: str
    expected: list[str] = field(default_factory=list)

    def unfinished(self) -> bool:
        here = HERE_DOCUMENT.search(self.command)
        return self.command.endswith("\\") or bool(here and here[1] not in self.command.split("\n"))


def parse(page: str) -> list[Example]:
    examples: list[Example] = []
    for block in BLOCK.finditer(page):
        first = page.count("\n", 0, block.start(1)) + 1
        for number, line in enumerate(dedent(block[1]).splitlines(), first):
            if number > first and examples[-1].unfinished():
                examples[-1].command += "\n" + line
            elif line.startswith("$ "):
                examples.append(Example(number, line[2:]))
            elif number > first:
                examples[-1].expected.append(line)
            else:
                sys.exit(f"line {number}: a console block must start with a command")
    return examples


def normalized(text: str) -> str:
    lines = (" ".join(line.split()) for line in RANDOM_NAME.sub("X", text).splitlines())
    return "".join(line + "\n" for line in lines if line)


def matches(expected: str, output: str) -> bool:
    pattern = re.escape(normalized(expected))
    dots = re.escape("...")
    pattern = re.sub(rf"^{re.escape(dots)}\\\n", ".*", pattern, flags=re.M).replace(dots, ".*")
    return not pattern or re.fullmatch(pattern, normalized(output), re.S) is not None


def run(examples: list[Example], results: Path) -> None:
    """Leaves each example's output in LINE.out, and its exit status in LINE.status."""
    script = results / "script"
    script.write_text("".join(
        f"{{ {example.command}\n}} &>{results}/{example.line}.out\n"
        f"status=$?; echo $status >{results}/{example.line}.status; (exit $status)\n"
        for example in examples))
    results.chmod(0o777)
    Path("/etc/sudoers.d/alice").write_text("alice ALL=(ALL) NOPASSWD: ALL\n")
    # A real login, so that there is a user manager.
    subprocess.run(["timeout", str(PAGE_SECONDS), "runuser", "--login", "alice", "-c", f"bash {script}"],
                   stdin=subprocess.DEVNULL, check=False)


def fault(example: Example, results: Path) -> str | None:
    status = results / f"{example.line}.status"
    if not status.exists():
        return "did not finish"
    output = (results / f"{example.line}.out").read_text(errors="replace")
    printed = "printed:\n" + indent(output, "    ")
    if (code := int(status.read_text())) != 0:
        return f"exited with {code} and {printed}"
    expected = "\n".join(example.expected)
    if not matches(expected, output):
        return f"{printed}  instead of:\n{indent(expected, '    ')}"
    return None


def main(page: Path) -> int:
    examples = parse(page.read_text())
    failed = 0
    with tempfile.TemporaryDirectory() as results:
        run(examples, Path(results))
        for example in examples:
            if reason := fault(example, Path(results)):
                print(f"{page.name}:{example.line}: $ {example.command}\n  {reason}")
                failed += 1
    print(f"# {page.name}\n# pass {len(examples) - failed}\n# fail {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
