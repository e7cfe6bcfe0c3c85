"""Jobs on both tiers, and beside the peers. Every system's result has to agree with ours."""
from functools import partial
from typing import Callable

from ours import SIZES
from peers import SqlEngine, installed
from report import Columns, Row
from setting import Setting
from system import BENCH, Result, Times, agree, run

SQL_ENGINES = {"SQLite": ("sqlite3", "sqlite3"), "DuckDB on JSON": ("duckdb", "duckdb"),
               "DuckDB on typed columns": ("duckdb", "duckdb_typed")}


class Jobs:
    def __init__(self, setting: Setting, on_orders: bool) -> None:
        self.setting = setting
        self.inputs = {job: source for job, source in setting.docfold.inputs().items()
                       if setting.only in job and (source == "orders") == on_orders}
        self.times: Times = {}
        self.peaks: dict[str, float] = {}
        self.results: dict[str, Result] = {}
        for job, source in self.inputs.items():
            setting.load(source)
            self.times[job], self.peaks[job], self.results[job] = setting.docfold.measure(job, "{}", runs=7)

    def time(self, system: str, measure: Callable[[str], tuple[float, Result]]) -> Times:
        times = {}
        for job in self.inputs:
            times[job], result = measure(job)
            if not result or not agree(self.results[job], result):
                raise SystemExit(f"{job}: {system} gives another result than docfold's compiled tier")
        return times

    def ours(self, options: str, runs: int) -> Times:
        return self.time(f"docfold with {options}", lambda job: self.setting.docfold.measure(job, options, runs)[::2])

    def mongo(self) -> Columns:
        if not (mongo := self.setting.mongo):
            return {"MongoDB": None} if self.setting.peers else {}
        return {f"MongoDB {mongo.version()} {way}":
                self.time("MongoDB", partial(mongo.measure, options=options, runs=runs))
                for way, options, runs in (("mapReduce", "{}", 1), ("pipeline", "null", 3))}

    def sql(self) -> Columns:
        columns: Columns = {}
        for title, (program, queries) in SQL_ENGINES.items() if self.setting.peers else ():
            columns[title] = None
            if installed(program):
                engine = SqlEngine(program, queries, self.setting.scratch)
                for collection in set(self.inputs.values()):
                    engine.load(collection, self.setting.file(collection))
                print(f"\n{title}: version {engine.version()}")
                columns[title] = self.time(title, partial(engine.measure, runs=3))
        return columns


def reference(setting: Setting) -> None:
    jobs = Jobs(setting, on_orders=False)
    if not jobs.inputs:
        return
    rows: dict[str, Row] = {}
    for job, source in jobs.inputs.items():
        floor = setting.docfold.scan_floor(source, runs=7)
        rows[job] = {"documents": setting.scaled(SIZES[source]), "bare scan ms": floor, "job ms": jobs.times[job],
                     "job / scan": jobs.times[job] / floor, "peak MB": jobs.peaks[job]}
    setting.report.table("Reference jobs beside a bare scan", rows)
    ours: Columns = {"docfold, Duktape alone": jobs.ours("{engine: 'duktape'}", runs=3),
                     "docfold aggregate": jobs.ours("null", runs=7)}
    setting.report.comparison("Reference jobs", jobs.times, jobs.mongo() | jobs.sql() | ours, chart=True)


def everyday(setting: Setting) -> None:
    jobs = Jobs(setting, on_orders=True)
    if jobs.inputs:
        columns = jobs.mongo() | {"docfold aggregate": jobs.ours("null", runs=3)}
        setting.report.comparison("Everyday jobs", jobs.times, columns, chart=True)


def compiled_share(setting: Setting) -> None:
    store = setting.new_store("compiled")
    for collection in SIZES:
        store.load_sample(collection, 500)
    watch = BENCH / "watch_tiers.js"
    every_job = f"load('{watch}'); for (var name in jobs) measure(name, {{}}, 1)"
    cases = sorted((BENCH.parent / "tests/cases").glob("*.js"))
    outputs = {"the suite's jobs": store.evaluate(every_job).output,
               "the jobs in tests/cases": "".join(run([store.program, watch, case]).output for case in cases)}
    rows: dict[str, Row] = {}
    for name, output in outputs.items():
        tiers = [line for line in output.splitlines() if line.startswith("tier: ")]
        rows[name] = {"jobs": len(tiers), "with every function compiled": tiers.count("tier: compiled")}
    setting.report.table("How many jobs compile", rows)
