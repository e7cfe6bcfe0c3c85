#!/usr/bin/env python3
"""The benchmark suite. docs/benchmarks.md describes the method."""
import argparse
import tempfile
from pathlib import Path
from typing import Callable, Optional

from ours import SIZES, Docfold, data_file
from peers import Mongo, SqlEngine, installed, mongo_server
from system import Result, agree
from table import print_comparison, print_table

DISTINCT_KEYS = 3_000_000


class Suite:
    def __init__(self, build: Path, scratch: Path, scale: float, only: str) -> None:
        self.build = build
        self.scratch = scratch
        self.scale = scale
        self.docfold = Docfold(build, scratch / "docfold")
        self.jobs = {job: source for job, source in self.docfold.inputs().items() if only in job}
        self.sizes = {name: round(count * scale) for name, count in SIZES.items() if name in self.jobs.values()}
        self.files = {name: data_file(build, name, count) for name, count in self.sizes.items()}
        self.times: dict[str, float] = {}
        self.results: dict[str, Result] = {}

    def check(self, job: str, system: str, result: Result) -> None:
        if not result or not agree(self.results[job], result):
            raise SystemExit(f"{job}: {system} gives another result than docfold's compiled tier")

    def tiers(self) -> None:
        for collection, path in self.files.items():
            self.docfold.load(collection, path)
        rows = []
        for job, collection in self.jobs.items():
            self.times[job], compiled_mb, self.results[job] = self.docfold.measure(job, "{}", runs=7)
            interpreted, interpreted_mb, result = self.docfold.measure(job, "{engine: 'duktape'}", runs=1)
            self.check(job, "Duktape", result)
            row = [job, f"{self.sizes[collection]:,}", f"{self.docfold.scan_floor(collection, runs=7):.0f}"]
            for millis, peak in ((self.times[job], compiled_mb), (interpreted, interpreted_mb)):
                row += [f"{millis:,.0f}", f"{self.sizes[collection] / max(millis, 1) / 1000:.2f}M", f"{peak:.0f}"]
            rows.append(row)
        print_table("Map-reduce on each tier", ["job", "documents", "bare scan ms", "compiled ms", "docs/s", "peak MB",
                                                "Duktape ms", "docs/s", "peak MB"], rows)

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

    def time_peer(self, name: str, measure: Callable[[str], tuple[float, Result]]) -> dict[str, float]:
        times = {}
        for job in self.jobs:
            times[job], result = measure(job)
            self.check(job, name, result)
        return times

    def mongo_columns(self, mongo: Optional[Mongo]) -> dict[str, Optional[dict[str, float]]]:
        if mongo is None:
            return {"MongoDB mapReduce": None, "MongoDB pipeline": None}
        for collection, path in self.files.items():
            mongo.load(collection, path)
        name = f"MongoDB {mongo.version()}"
        return {f"{name} mapReduce": self.time_peer(name, lambda job: mongo.measure(job, "{}", runs=1)),
                f"{name} pipeline": self.time_peer(name, lambda job: mongo.measure(job, "null", runs=3))}

    def sql_column(self, title: str, program: str) -> dict[str, Optional[dict[str, float]]]:
        if not installed(program):
            return {title: None}
        engine = SqlEngine(program, self.scratch)
        for collection, path in self.files.items():
            engine.load(collection, path)
        return {f"{title} {engine.version()}": self.time_peer(title, lambda job: engine.measure(job, runs=3))}

    def peers(self) -> None:
        with mongo_server(self.scratch / "mongo") as mongo:
            columns = self.mongo_columns(mongo)
        columns |= self.sql_column("SQLite", "sqlite3") | self.sql_column("DuckDB", "duckdb")
        print_comparison("Map-reduce beside the peers, in ms; all results agree",
                         {job: max(millis, 1) for job, millis in self.times.items()}, columns)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    parser.add_argument("--peers", action="store_true", help="also run MongoDB, SQLite and DuckDB, where installed")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of documents")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only what has this text in its name")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    with tempfile.TemporaryDirectory(dir=build / "bench") as scratch:
        suite = Suite(build, Path(scratch), arguments.scale, arguments.only)
        if suite.jobs:
            suite.tiers()
        if arguments.only in "spilling":
            suite.spilling()
        if suite.jobs and arguments.peers:
            suite.peers()


if __name__ == "__main__":
    main()
