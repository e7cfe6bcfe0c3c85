"""docfold itself, and the reference data."""
import shutil
import statistics
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from system import BENCH, LOAD_JOBS, PROCESS_BUDGET_MS, Finished, run, run_with_peak

SIZES = {"events": 575_113, "products": 300_000, "posts": 200_000, "visits": 300_000, "orders": 200_000,
         "bluesky": 1_000_000, "tickets": 400_000}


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
    def __init__(self, build: Path, program: Path, folder: Path) -> None:
        self.build = build
        self.program = program
        self.folder = folder

    def erase(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def megabytes(self) -> float:
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file()) / 2 ** 20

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

    def scan_floor(self, collection: str, runs: int) -> float:
        times = run([self.build / "bench" / "scan_floor", self.folder, collection, str(runs)]).output.split()
        return statistics.median(map(float, times))


@dataclass
class InDocfold:
    """A Contender. `options` are mapReduce's, or "null" for the pipeline."""
    store: Docfold
    options: str = "{}"
    runs: int = 5
    peaks_mb: dict[str, float] = field(default_factory=dict)

    def times(self, job: str) -> list[float]:
        finished = self.store.evaluate(f"measure('{job}', {self.options}, {self.runs}, {PROCESS_BUDGET_MS})")
        self.peaks_mb[job] = max(self.peaks_mb.get(job, 0), finished.peak_mb)
        return [float(taken) for taken in finished.output.split()]

    def listing(self, job: str) -> str:
        path = self.store.folder.with_suffix(".json")
        self.store.export("result", path)
        return path.read_text()
