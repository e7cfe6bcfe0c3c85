"""docfold itself, and the reference data."""
import statistics
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from system import BENCH, LOAD_JOBS, Finished, Result, parse_result, run, run_with_peak

SIZES = {"events": 575_113, "products": 300_000, "posts": 200_000, "visits": 300_000, "orders": 200_000}


def data_file(build: Path, collection: str, count: int) -> Path:
    """Generates the file once, and keeps it in the build folder."""
    path = build / "bench" / f"{collection}-{count}.json"
    if not path.exists():
        partial = path.with_suffix(".partial")
        with partial.open("w") as out:
            subprocess.run([sys.executable, BENCH / "generate.py", collection, str(count)], stdout=out, check=True)
        partial.rename(path)
    return path


class Docfold:
    def __init__(self, build: Path, folder: Path) -> None:
        self.build = build
        self.program = build / "shell" / "docfold"
        self.folder = folder

    def load(self, collection: str, path: Path) -> None:
        run([self.program, "import", "--dbpath", self.folder, "--drop", "-c", collection, path])

    def export(self, collection: str, path: Path) -> None:
        run([self.program, "export", "--dbpath", self.folder, "-c", collection, "--out", path])

    def dump(self, collection: str, path: Path) -> None:
        run([self.program, "dump", "--dbpath", self.folder, "-c", collection, path])

    def restore(self, collection: str, path: Path) -> None:
        run([self.program, "restore", "--dbpath", self.folder, "--drop", "-c", collection, path])

    def sample(self, collection: str, count: int) -> Path:
        return data_file(self.build, collection, count)

    def load_sample(self, collection: str, count: int) -> None:
        self.load(collection, self.sample(collection, count))

    @contextmanager
    def serving(self) -> Iterator[str]:
        """The URI of a server on a loopback port, which is how MongoDB is reached too."""
        with subprocess.Popen([str(self.program), "serve", "--dbpath", str(self.folder), "--port", "0"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            assert server.stdout
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    def evaluate(self, code: str) -> Finished:
        return run_with_peak([self.program, "--dbpath", self.folder, "--eval", f"{LOAD_JOBS} {code}; undefined"])

    def inputs(self) -> dict[str, str]:
        """The collection that each job reads."""
        lines = self.evaluate("for (var name in jobs) print(name, jobs[name].input)").output.splitlines()
        return {line.split()[0]: line.split()[1] for line in lines}

    def measure(self, job: str, options: str, runs: int) -> tuple[float, float, Result]:
        """The median milliseconds, the process's peak megabytes, and the output."""
        finished = self.evaluate(f"measure('{job}', {options}, {runs})")
        result = parse_result(self.evaluate("listResult()").output)
        return statistics.median(map(float, finished.output.split())), finished.peak_mb, result

    def scan_floor(self, collection: str, runs: int) -> float:
        times = run([self.build / "bench" / "scan_floor", self.folder, collection, str(runs)]).output.split()
        return statistics.median(map(float, times))
