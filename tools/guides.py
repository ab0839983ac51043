"""Follows a guide of the manual as a reader would, for the tests and the pictures.

`python tools/guides.py route` prints what each step of docs/guides/route.md gives now. A guide has these blocks:

- `console`: commands after `$ `, each with its output. `...` stands for output that is left out.
- `python`: code. The blocks of one guide share their variables.
- `text`: what the Python block before it prints.
- `toml`: a file, whose name is in a comment on the first line.
"""

import io
import math
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from shaftwise.cli import main

GUIDES = Path(__file__).resolve().parents[1] / "docs" / "guides"
# Commands that run until they are stopped, and the seconds that they get to print what the guide shows.
SERVERS, PATIENCE = ("view", "monitor"), 180
# A shown number may be off by this share, or by two in its last decimal, so that small changes break no guide.
TOLERANCE = 0.25
NUMBER = r"\d+(?:\.\d+)?"
# Not compared: the port, the seconds that a method took, and the particulars of whichever band wins a near tie.
CHANGING = re.compile(
    r"(?<=127\.0\.0\.1):\d+|(?:(?<= best)|(?<= worse)|(?<= noise))(?: +[\d.]+){2}$"
    r"|(?<=envelope of ).*?(?= of [\d.]+ Hz)|with a depth of .*"
)


@dataclass
class Step:
    """A command or a block of code, the output that the guide shows for it, and what it gave."""

    source: str
    shown: str
    printed: str

    @property
    def missing(self) -> list[str]:
        """The shown lines that were not printed, in their order."""
        printed, missing = self.printed.splitlines(), []
        for line in self.shown.splitlines():
            if line.strip() in ("", "..."):
                continue
            at = next((at for at, each in enumerate(printed) if _agree(line, each)), None)
            if at is None:
                missing.append(line)
            else:
                del printed[: at + 1]
        return missing

    @property
    def address(self) -> str:
        """Where a server's page is."""
        return re.search(r"http://127\.0\.0\.1:\d+", self.printed)[0]


def _agree(shown: str, printed: str) -> bool:
    shown, printed = (" ".join(CHANGING.sub("", line).split()) for line in (shown, printed))
    pattern = ".*?".join(
        f"({NUMBER})".join(map(re.escape, re.split(NUMBER, part))) for part in shown.split("...")
    )
    match = re.fullmatch(pattern, printed)
    return bool(match) and all(map(_close, re.findall(NUMBER, shown), match.groups()))


def _close(shown: str, printed: str) -> bool:
    decimals = len(shown.partition(".")[2])
    margin = 2.01 * 10**-decimals if decimals else 0
    return math.isclose(float(shown), float(printed), rel_tol=TOLERANCE, abs_tol=margin)


@contextmanager
def _captured() -> Iterator[io.StringIO]:
    with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        yield output


def _run(arguments: list[str]) -> tuple[str, int]:
    with _captured() as output:
        try:
            main(arguments)
        except SystemExit as stopped:
            return output.getvalue(), stopped.code or 0
    return output.getvalue(), 0


def _serve(step: Step, arguments: list[str], servers: ExitStack) -> None:
    """Starts the command, waits for the lines that are shown, and leaves it running until the guide ends."""
    command = [sys.executable, "-Xutf8", "-uc", "from shaftwise.cli import main; main()", *arguments]
    command += ["--no-browser"] * (arguments[0] == "view")
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    servers.enter_context(process)
    servers.callback(process.terminate)
    deadline = threading.Timer(PATIENCE, process.kill)
    deadline.start()
    servers.callback(deadline.cancel)
    while step.missing and (line := process.stdout.readline()):
        step.printed += line
    deadline.cancel()


def _console(block: str, servers: ExitStack) -> Iterator[Step]:
    status = 0
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    for at, (command, shown) in enumerate(commands):
        step, (program, *arguments) = Step(command, shown, ""), shlex.split(command)
        if command == "echo $?":
            step.printed = str(status)
        elif program == "head":
            step.printed = "\n".join(Path(arguments[1]).read_text("utf-8").splitlines()[: -int(arguments[0])])
        elif program != "shaftwise":
            raise ValueError(f"A guide cannot run {command}")
        elif arguments[0] in SERVERS:
            _serve(step, arguments, servers)
        else:
            step.printed, status = _run(arguments)
            if status and "echo $?" not in dict(commands[at + 1 : at + 2]):
                raise RuntimeError(f"{command} ended with status {status}:\n{step.printed}")
        yield step


@contextmanager
def following(name: str, folder: Path) -> Iterator[tuple[list[Step], dict]]:
    """Runs the guide in `folder`, and gives its steps and its Python variables while its servers still run."""
    text = (GUIDES / f"{name}.md").read_text("utf-8")
    steps, variables = [], {"__name__": "guide"}
    with chdir(folder), ExitStack() as servers:
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if language == "console":
                steps += _console(block, servers)
            elif language == "python":
                with _captured() as output:
                    exec(block, variables)
                steps.append(Step(block, "", output.getvalue()))
            elif language == "text":
                steps[-1].shown = block
            elif language == "toml":
                # Any free port, since the usual one may be taken.
                file = Path(block.splitlines()[0].removeprefix("# "))
                file.write_text(re.sub(r"port = \d+", "port = 0", block), "utf-8")
            else:
                raise ValueError(f"A guide cannot have a block of {language or 'no language'}")
        yield steps, variables


if __name__ == "__main__":
    for guide in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch, following(guide, Path(scratch)) as (done, _):
            for each in done:
                print(f"$ {each.source.splitlines()[0]}\n{each.printed}")
                print(*(f"NOT PRINTED: {line}\n" for line in each.missing), sep="", end="")
