"""What the harness needs from each system that it times."""
import json
import math
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Protocol, Sequence, TypeVar, Union

BENCH = Path(__file__).resolve().parent
LOAD_JOBS = "".join(f"load('{BENCH / name}');"
                    for name in ("jobs.js", "everyday_jobs.js", "nested_jobs.js", "unseen_jobs.js", "measure.js"))
STARTED = time.perf_counter()
# A process starts no further run of a job once its runs add up to this.
PROCESS_BUDGET_MS = 750
Sample = TypeVar("Sample")
Word = Union[str, Path]
# Milliseconds, by what was timed.
Times = dict[str, float]

# A job's output, without its field names: for each key's values, the other values.
Result = dict[tuple[Any, ...], list[Any]]


class Contender(Protocol):
    """One way to run the jobs."""

    def times(self, job: str) -> list[float]:
        """The milliseconds of each run, in one new process."""

    def listing(self, job: str) -> str:
        """The last run's output, as a line of JSON for each key."""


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


@contextmanager
def progress(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    end = time.perf_counter()
    minutes, seconds = divmod(round(end - STARTED), 60)
    print(f"[{minutes}:{seconds:02}] {step}: {end - start:.1f} s", file=sys.stderr, flush=True)


def millis(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def in_turns(actions: Mapping[str, Callable[[], Sample]], rounds: int, seconds: float) -> dict[str, list[Sample]]:
    """What each call gave. The actions take turns, so that they meet the same noise. One that has used up `seconds`
    sits out the remaining rounds."""
    samples: dict[str, list[Sample]] = {name: [] for name in actions}
    spent = dict.fromkeys(actions, 0.0)
    for _ in range(rounds):
        for name in [name for name in actions if spent[name] < seconds]:
            start = time.perf_counter()
            samples[name].append(actions[name]())
            spent[name] += time.perf_counter() - start
    return samples


def timed(actions: Mapping[str, Callable[[], object]], rounds: int, seconds: float) -> Times:
    """The median milliseconds of each action."""
    samples = in_turns({name: partial(millis, action) for name, action in actions.items()}, rounds, seconds)
    return {name: statistics.median(times) for name, times in samples.items()}


def flatten(value: Any) -> list[Any]:
    """The scalars in Extended JSON, with dates as milliseconds."""
    if isinstance(value, dict):
        if "$numberLong" in value:
            return [int(value["$numberLong"])]
        if "$date" in value:
            return [round(datetime.fromisoformat(value["$date"]).timestamp() * 1000)]
        value = list(value.values())
    return [leaf for item in value for leaf in flatten(item)] if isinstance(value, list) else [value]


def key_width(listing: str) -> int:
    """How many values make a key, in a listing of documents."""
    return len(flatten(json.loads(listing.partition("\n")[0])["_id"]))


def parse_result(listing: str, width: int) -> Result:
    """Lists of text are sorted, since not every system keeps them in input order."""
    result: Result = {}
    for line in listing.splitlines():
        leaves = flatten(json.loads(line))
        key, values = tuple(leaves[:width]), leaves[width:]
        if key in result:
            raise SystemExit(f"a result has the key {key} twice")
        result[key] = sorted(values) if all(isinstance(value, str) for value in values) else values
    return result


def agree(ours: Result, theirs: Result) -> bool:
    """Fractions may differ in their last digits, because other systems add them in other orders."""
    def same(a: Any, b: Any) -> bool:
        return bool(a == b) or (all(isinstance(x, (int, float)) for x in (a, b)) and math.isclose(a, b, rel_tol=1e-9))

    return ours.keys() == theirs.keys() and all(
        len(values) == len(theirs[key]) and all(map(same, values, theirs[key])) for key, values in ours.items())
