#!/usr/bin/env python3
"""The benchmark suite. docs/benchmarks.md describes the method."""
import argparse
import statistics
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Callable, Optional, Union

from ours import SIZES, Docfold, data_file
from peers import Mongo, SqlEngine, installed, mongo_server
from system import Result, Times, agree, run, timed
from table import print_comparison, print_table

DISTINCT_KEYS = 3_000_000
STORE_DOCUMENTS = 100_000
Columns = dict[str, Optional[Times]]


class Suite:
    def __init__(self, build: Path, scratch: Path, scale: float, only: str) -> None:
        self.build = build
        self.scratch = scratch
        self.scale = scale
        self.docfold = Docfold(build, scratch / "docfold")
        self.jobs = {job: source for job, source in self.docfold.inputs().items() if only in job}
        self.sizes = {name: round(count * scale) for name, count in SIZES.items() if name in self.jobs.values()}
        self.files = {name: data_file(build, name, count) for name, count in self.sizes.items()}
        self.times: Times = {}
        self.results: dict[str, Result] = {}

    def check(self, job: str, system: str, result: Result) -> None:
        if not result or not agree(self.results[job], result):
            raise SystemExit(f"{job}: {system} gives another result than docfold's compiled tier")

    def transfer(self, system: Union[Docfold, Mongo]) -> tuple[Times, Times]:
        """Imports every collection, which then stays for the jobs, and exports it."""
        out = self.scratch / "exported.json"
        return ({name: timed(lambda: system.load(name, path), runs=3) for name, path in self.files.items()},
                {name: timed(lambda: system.export(name, out), runs=3) for name in self.files})

    def files_in_and_out(self, mongo: Optional[Mongo], peers: bool) -> None:
        theirs = self.transfer(mongo) if mongo else (None, None)
        for verb, times, peer_times in zip(("import", "export"), self.transfer(self.docfold), theirs):
            print_comparison(f"JSON {verb}, in ms", times, {f"mongo{verb}": peer_times} if peers else {})

    def tiers(self) -> None:
        rows = []
        for job, collection in self.jobs.items():
            self.times[job], compiled_mb, self.results[job] = self.docfold.measure(job, "{}", runs=7)
            interpreted, interpreted_mb, result = self.docfold.measure(job, "{engine: 'duktape'}", runs=1)
            self.check(job, "Duktape", result)
            row = [job, f"{self.sizes[collection]:,}", f"{self.docfold.scan_floor(collection, runs=7):.0f}"]
            for millis, peak in ((self.times[job], compiled_mb), (interpreted, interpreted_mb)):
                row += [f"{millis:,.0f}", f"{self.sizes[collection] / millis / 1000:.2f}M", f"{peak:.0f}"]
            rows.append(row)
        print_table("Map-reduce on each tier", ["job", "documents", "bare scan ms", "compiled ms", "docs/s", "peak MB",
                                                "Duktape ms", "docs/s", "peak MB"], rows)

    def time_jobs(self, name: str, measure: Callable[[str], tuple[float, Result]]) -> Times:
        times = {}
        for job in self.jobs:
            times[job], result = measure(job)
            self.check(job, name, result)
        return times

    def mongo_times(self, mongo: Optional[Mongo], options: str, runs: int) -> Optional[Times]:
        return self.time_jobs("MongoDB", partial(mongo.measure, options=options, runs=runs)) if mongo else None

    def sql_column(self, title: str, program: str) -> Columns:
        if not installed(program):
            return {title: None}
        engine = SqlEngine(program, self.scratch)
        for collection, path in self.files.items():
            engine.load(collection, path)
        return {f"{title} {engine.version()}": self.time_jobs(title, lambda job: engine.measure(job, runs=3))}

    def compare_jobs(self, mongo: Optional[Mongo], peers: bool) -> None:
        columns: Columns = {}
        if peers:
            name = f"MongoDB {mongo.version()}" if mongo else "MongoDB"
            map_reduce = {f"{name} mapReduce": self.mongo_times(mongo, "{}", runs=1)}
            columns = {f"{name} pipeline": self.mongo_times(mongo, "null", runs=3)}
            columns |= self.sql_column("SQLite", "sqlite3") | self.sql_column("DuckDB", "duckdb")
            print_comparison("Map-reduce beside the peers, in ms", self.times, map_reduce | columns)
        pipelines = self.time_jobs("aggregate", lambda job: self.docfold.measure(job, "null", runs=7)[::2])
        print_comparison("The same jobs as pipelines, in ms", pipelines, columns)

    def spilling(self) -> None:
        count = round(DISTINCT_KEYS * self.scale)
        store = Docfold(self.build, self.scratch / "spilling")
        store.load("events", data_file(self.build, "events", count))
        finished = store.evaluate("""
            var r = db.events.mapReduce(function () { emit(this._id, 1); }, sumCounts,
                                        {out: 'result', memoryLimitMB: 32, verbose: true});
            print(r.counts.output, r.timeMillis, r.stats.spilledRuns)""")
        keys, millis, runs = (f"{int(number):,}" for number in finished.output.split())
        print_table("Every key distinct, with memoryLimitMB: 32", ["keys", "ms", "spilled runs", "peak MB"],
                    [[keys, millis, runs, f"{finished.peak_mb:.0f}"]])

    def store(self, mongo: Optional[Mongo], peers: bool) -> None:
        size = max(round(STORE_DOCUMENTS * self.scale / 1000), 1) * 1000
        program = self.build / "bench" / "store_bench"
        lines = "".join(run([program, tempfile.mkdtemp(dir=self.scratch), str(size)]).output for _ in range(3))
        lines += mongo.measure_store(size) if mongo else ""
        samples: dict[str, dict[str, list[float]]] = {}
        results: dict[str, str] = {}
        for system, operation, millis, result in map(str.split, lines.splitlines()):
            samples.setdefault(system, {}).setdefault(operation, []).append(float(millis))
            if results.setdefault(operation, result) != result:
                raise SystemExit(f"{operation}: {system} gives another result than docfold")
        times = {system: {name: statistics.median(runs) for name, runs in found.items()}
                 for system, found in samples.items()}
        columns: Columns = {"SQLite": times["SQLite"], **({"MongoDB": times.get("MongoDB")} if peers else {})}
        print_comparison(f"An app's calls on {size:,} documents, in ms", times["docfold"], columns)
        start_up = timed(lambda: run([self.docfold.program, "--eval", "1"]), runs=11)
        print_comparison("Start-up, in ms", {"--eval 1": start_up}, {})


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    parser.add_argument("--peers", action="store_true", help="also run MongoDB, SQLite and DuckDB, where installed")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of documents")
    parser.add_argument("--only", default="", metavar="TEXT",
                        help="run only the jobs with this in their names; or 'store' or 'spilling'")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    with (tempfile.TemporaryDirectory(dir=build / "bench") as scratch,
          mongo_server(Path(scratch) / "mongo") if arguments.peers else nullcontext() as mongo):
        suite = Suite(build, Path(scratch), arguments.scale, arguments.only)
        if not suite.jobs and arguments.only not in ("spilling", "store"):
            parser.error(f"nothing is called {arguments.only}")
        if suite.jobs:
            suite.files_in_and_out(mongo, arguments.peers)
            suite.tiers()
            suite.compare_jobs(mongo, arguments.peers)
        if arguments.only in ("", "spilling"):
            suite.spilling()
        if arguments.only in ("", "store"):
            suite.store(mongo, arguments.peers)


if __name__ == "__main__":
    main()
