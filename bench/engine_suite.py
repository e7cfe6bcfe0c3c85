"""How the engine behaves with size, threads and views. engine.js has the jobs."""
import json
from typing import Any

from ours import SIZES, Docfold
from report import Row
from setting import Setting
from system import BENCH


def call(store: Docfold, code: str) -> tuple[Any, float]:
    """The value of the code, and the process's peak megabytes."""
    finished = store.evaluate(f"load('{BENCH / 'engine.js'}'); print(JSON.stringify({code}))")
    return json.loads(finished.output), finished.peak_mb


def with_events(setting: Setting, count: int) -> Docfold:
    store = setting.new_store("engine")
    store.erase()
    store.load("seed", setting.file("events"))
    call(store, f"growEvents({count})")
    return store


def scale(setting: Setting) -> None:
    rows: dict[str, Row] = {}
    for count in map(setting.scaled, (3_000_000, 30_000_000)):
        store = with_events(setting, count)
        for shape in ("fewKeys", "distinctKeys"):
            reply, peak = call(store, f"runShape('{shape}', {{verbose: true}})")
            rows[f"{shape}, {count:,} events"] = {
                "keys": reply["counts"]["output"], "ms": reply["timeMillis"],
                "ns per event": reply["timeMillis"] * 1e6 / count,
                "spilled runs": reply["stats"]["spilledRuns"], "peak MB": peak}
    setting.report.table("Scale, at the default memory limit", rows)


def threads(setting: Setting) -> None:
    count = setting.scaled(3_000_000)
    store = with_events(setting, count)
    shapes = {shape: f"'{shape}'" for shape in ("fewKeys", "oneHotKey", "oneHotKeyOfFractions", "distinctKeys")}
    for recent in (count, setting.scaled(200_000)):
        shapes[f"fewKeys, {recent:,} just written"] = f"'fewKeys', writeRecent({recent})"
    rows: dict[str, Row] = {}
    for name, arguments in shapes.items():
        one, two = call(store, f"timeThreads({arguments})")[0]
        rows[name] = {"1 thread ms": one, "2 threads ms": two, "gain": one / two}
    setting.report.table(f"Threads, on {count:,} events", rows)


def growth(setting: Setting) -> None:
    store = setting.new_store("growth")
    rows = call(store, f"(load('{BENCH / 'growth.js'}'), timeGrowth({setting.scale}))")[0]
    setting.report.table("Growth", rows)


def views(setting: Setting) -> None:
    rows: dict[str, Row] = {}
    for count in (setting.scaled(SIZES["events"]), setting.scaled(10 * SIZES["events"])):
        times = call(with_events(setting, count), "timeView()")[0]
        for name, value in times.items():
            rows.setdefault(name, {})[f"{count:,} events"] = value
    setting.report.table("A view", rows)
