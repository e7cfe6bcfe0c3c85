"""What the harness needs from each system that it times."""
import json
import math
import os
import statistics
import subprocess
import timeit
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence, Union

BENCH = Path(__file__).resolve().parent
LOAD_JOBS = "".join(f"load('{BENCH / name}');" for name in ("jobs.js", "everyday_jobs.js", "measure.js"))
Word = Union[str, Path]
# Milliseconds, by what was timed.
Times = dict[str, float]

# A job's output, without its field names: for each key's values, the other values.
Result = dict[tuple[Any, ...], list[Any]]


@dataclass
class Finished:
    output: str
    peak_mb: float


def run(command: Sequence[Word], stdin: str = "") -> Finished:
    """Runs a command to its end. Its standard error is shown only if it fails."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, env={**os.environ, "TZ": "UTC"}) as process:
        assert process.stdin and process.stdout
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
    if process.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{output[-2000:]}")
    return Finished(output, 0.0)


def run_with_peak(command: Sequence[Word]) -> Finished:
    """The same, through GNU time, because a child that Python forks starts with Python's own peak."""
    *lines, kilobytes = run(["/usr/bin/time", "--format=%M", *command]).output.splitlines()
    return Finished("\n".join(lines), int(kilobytes) / 1024)


def timed(action: Callable[[], object], runs: int) -> float:
    """The median milliseconds."""
    return statistics.median(timeit.repeat(action, number=1, repeat=runs)) * 1000


def flatten(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in flatten(item)] if isinstance(value, list) else [value]


def parse_result(lines: str) -> Result:
    """Reads lines of [key, values]. Lists of text are sorted, since not every system keeps them in input order."""
    result: Result = {}
    for line in lines.splitlines():
        key, values = map(flatten, json.loads(line))
        result[tuple(key)] = sorted(values) if all(isinstance(value, str) for value in values) else values
    return result


def agree(ours: Result, theirs: Result) -> bool:
    """Fractions may differ in their last digits, because other systems add them in other orders."""
    def same(a: Any, b: Any) -> bool:
        return bool(a == b) or (all(isinstance(x, (int, float)) for x in (a, b)) and math.isclose(a, b, rel_tol=1e-9))

    return ours.keys() == theirs.keys() and all(
        len(values) == len(theirs[key]) and all(map(same, values, theirs[key])) for key, values in ours.items())
