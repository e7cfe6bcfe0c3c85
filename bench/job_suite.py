"""Jobs on both tiers, beside the peers, and after changes."""
from job_timing import JobTiming
from ours import SIZES, InDocfold
from peers import InMongo, SqlEngine, installed
from report import Columns, Row
from setting import Setting
from system import BENCH, Contender, progress, run

OURS, BASELINE, DUKTAPE, AGGREGATE = "docfold", "baseline", "docfold, Duktape alone", "docfold aggregate"
MAP_REDUCE, PIPELINE, TYPED = "MongoDB mapReduce", "MongoDB pipeline", "DuckDB on typed columns"
SQL_ENGINES = {"SQLite": ("sqlite3", "sqlite3"), "DuckDB on JSON": ("duckdb", "duckdb"),
               TYPED: ("duckdb", "duckdb_typed")}
REFERENCE_INPUTS = ("events", "products", "posts", "visits")
CHANGED_SHARE = 0.001


class Jobs:
    """The chosen jobs that read some collections, and how they did."""

    def __init__(self, setting: Setting, name: str, collections: tuple[str, ...]) -> None:
        self.setting = setting
        self.name = name
        self.inputs = {job: source for job, source in setting.docfold.inputs().items()
                       if setting.only in job and source in collections}
        self.collections = list(dict.fromkeys(self.inputs.values()))
        self.timing = JobTiming(self.inputs)
        self.ours = InDocfold(setting.docfold)
        self.absent: Columns = {}
        setting.load(setting.docfold, self.collections)

    def sql(self, title: str) -> dict[str, Contender]:
        """The engine with its tables loaded, if it takes part."""
        program, queries = SQL_ENGINES[title]
        if not self.setting.peers:
            return {}
        if not installed(program):
            self.absent[title] = None
            return {}
        engine = SqlEngine(program, queries, self.setting.scratch)
        with progress(f"loading {title}, version {engine.version()}"):
            for collection in self.collections:
                engine.load(collection, self.setting.file(collection))
        self.setting.report.versions[program] = engine.version()
        return {title: engine}

    def measure_ours(self, beside: dict[str, Contender], processes: int) -> None:
        self.timing.measure({OURS: self.ours} | beside, processes)
        self.timing.measure({AGGREGATE: InDocfold(self.setting.docfold, "null")})

    def measure_mongo(self, map_reduce: bool) -> None:
        if mongo := self.setting.mongo:
            self.setting.load_mongo(mongo, self.collections)
            self.setting.report.versions["mongod"] = mongo.version()
            if map_reduce:
                self.timing.measure({MAP_REDUCE: InMongo(mongo, "{}", runs=1)})
            self.timing.measure({PIPELINE: InMongo(mongo, "null", runs=4)})
        elif self.setting.peers:
            self.absent["MongoDB"] = None

    def report_bare_scan(self) -> None:
        floors = {source: self.setting.docfold.scan_floor(source, runs=5) for source in self.collections}
        times = self.timing.repeated[OURS]
        rows: dict[str, Row] = {
            job: {"documents": self.setting.scaled(SIZES[source]), "bare scan ms": floors[source], "job ms": times[job],
                  "job / scan": times[job] / floors[source], "peak MB": self.ours.peaks_mb[job]}
            for job, source in self.inputs.items()}
        self.setting.report.table(f"{self.name} jobs beside a bare scan", rows)

    def report_repeated(self) -> None:
        report, times = self.setting.report, self.timing.repeated
        order = (MAP_REDUCE, PIPELINE, *SQL_ENGINES, BASELINE, DUKTAPE, AGGREGATE)
        columns: Columns = {system: times[system] for system in order if system in times}
        report.comparison(f"{self.name} jobs", times[OURS], columns | self.absent, chart=True)
        for system in (TYPED, MAP_REDUCE, PIPELINE, BASELINE):
            report.note_ratio(f"{self.name} jobs: {system} / docfold", times.get(system), times[OURS])
        report.note_ratio(f"{self.name} jobs: {PIPELINE} / {AGGREGATE}", times.get(PIPELINE), times[AGGREGATE])

    def report_first(self) -> None:
        report, times = self.setting.report, self.timing.first
        columns: Columns = {system: times[system] for system in (TYPED, BASELINE) if system in times}
        report.comparison(f"{self.name} jobs, first run in a new process", times[OURS], columns)
        report.note_ratio(f"{self.name} jobs, first run: {TYPED} / docfold", times.get(TYPED), times[OURS])


def reference(setting: Setting) -> None:
    jobs = Jobs(setting, "Reference", REFERENCE_INPUTS)
    if not jobs.inputs:
        return
    beside = jobs.sql(TYPED)
    if setting.baseline:
        setting.load(setting.baseline, jobs.collections)
        beside[BASELINE] = InDocfold(setting.baseline)
    jobs.measure_ours(beside, processes=5)
    jobs.report_first()
    jobs.report_bare_scan()
    jobs.timing.measure({DUKTAPE: InDocfold(setting.docfold, "{engine: 'duktape'}")})
    if on_json := jobs.sql("SQLite") | jobs.sql("DuckDB on JSON"):
        jobs.timing.measure(on_json)
    jobs.measure_mongo(map_reduce=True)
    jobs.report_repeated()


def nested(setting: Setting) -> None:
    jobs = Jobs(setting, "Nested", ("bluesky",))
    if not jobs.inputs:
        return
    jobs.measure_ours(jobs.sql(TYPED), processes=5)
    jobs.report_first()
    jobs.report_bare_scan()
    jobs.measure_mongo(map_reduce=False)
    jobs.report_repeated()


def everyday(setting: Setting) -> None:
    beside_sql_and_mongo(Jobs(setting, "Everyday", ("orders",)))


def unseen(setting: Setting) -> None:
    beside_sql_and_mongo(Jobs(setting, "Unseen", ("tickets",)))


def beside_sql_and_mongo(jobs: Jobs) -> None:
    if not jobs.inputs:
        return
    jobs.measure_ours(jobs.sql(TYPED), processes=1)
    jobs.measure_mongo(map_reduce=True)
    jobs.report_repeated()


def changed(setting: Setting) -> None:
    """The other store gets the same documents from a dump. So it has no changes, and must give the same results."""
    jobs = Jobs(setting, "Reference", REFERENCE_INPUTS)
    if not jobs.inputs:
        return
    after, afresh = setting.new_store("changed"), setting.new_store("afresh")
    setting.load(after, jobs.collections)
    for collection in jobs.collections:
        count = setting.scaled(round(SIZES[collection] * CHANGED_SHARE))
        after.evaluate(f"load('{BENCH / 'writes.js'}'); changeAtRandom(db.{collection}, {count})")
        setting.copy(collection, after, afresh)
    jobs.timing.measure({"restored": InDocfold(afresh), "changed": InDocfold(after)}, processes=3)
    for title, times in (("", jobs.timing.repeated), (", first run", jobs.timing.first)):
        name = f"Reference jobs after {CHANGED_SHARE:.1%} changed{title}"
        setting.report.comparison(name, times["restored"], {"changed": times["changed"]}, label="none changed")
        setting.report.note_ratio(f"{name}: changed / none changed", times["changed"], times["restored"])


def compiled_share(setting: Setting) -> None:
    store = setting.new_store("compiled")
    for collection in SIZES:
        store.load_sample(collection, 500)
    watch = BENCH / "watch_tiers.js"
    every_job = f"load('{watch}'); for (var name in jobs) runJob(jobs[name], {{}})"
    cases = sorted((BENCH.parent / "tests/cases").glob("*.js"))
    outputs = {"the suite's jobs": store.evaluate(every_job).output,
               "the jobs in tests/cases": "".join(run([store.program, watch, case]).output for case in cases)}
    rows: dict[str, Row] = {}
    for name, output in outputs.items():
        tiers = [line for line in output.splitlines() if line.startswith("tier: ")]
        rows[name] = {"jobs": len(tiers), "with every function compiled": tiers.count("tier: compiled")}
    setting.report.table("How many jobs compile", rows)
