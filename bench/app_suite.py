"""What apps do besides large jobs, through each interface."""
import json
import shutil
import statistics
import sys
import tempfile
from contextlib import nullcontext
from functools import partial

from ours import SIZES
from peers import couch_server
from report import Columns, Row
from setting import Setting
from system import BENCH, Times, Word, run, timed

STORE_DOCUMENTS = 100_000
WITH_PYMONGO: list[Word] = [sys.executable, BENCH / "with_pymongo.py"]


def medians(lines: str) -> dict[str, Times]:
    """Reads lines of `system operation milliseconds result`, whose results have to agree. Where they change from run to
    run, the operation is followed by a colon and the run."""
    samples: dict[str, dict[str, list[float]]] = {}
    results: dict[str, str] = {}
    for system, operation, millis, result in map(str.split, lines.splitlines()):
        samples.setdefault(system, {}).setdefault(operation.partition(":")[0], []).append(float(millis))
        if results.setdefault(operation, result) != result:
            raise SystemExit(f"{operation}: {system} gives {result}, and another gave {results[operation]}")
    return {system: {name: statistics.median(runs) for name, runs in found.items()}
            for system, found in samples.items()}


def store(setting: Setting) -> None:
    size = max(setting.scaled(STORE_DOCUMENTS) // 1000, 1) * 1000
    program = setting.docfold.build / "bench" / "store_bench"
    lines = "".join(run([program, tempfile.mkdtemp(dir=setting.scratch), str(size)]).output for _ in range(3))
    lines += setting.new_store("shell").evaluate(f"load('{BENCH / 'store.js'}'); measureStore({size})").output
    times = medians(lines)
    setting.report.comparison(f"An app's calls on {size:,} documents", times["docfold"],
                              {"SQLite": times["SQLite"], "docfold's shell": times["shell"]}, label="docfold from C++")

    with setting.new_store("served").serving() as uri:
        servers = [f"docfold={uri}"] + ([f"MongoDB={setting.mongo.uri}"] if setting.mongo else [])
        times = medians("".join(run([*WITH_PYMONGO, "store", str(size), *servers]).output for _ in range(3)))
    columns: Columns = {"MongoDB": times.get("MongoDB")} if setting.peers else {}
    setting.report.comparison("The same from PyMongo", times["docfold"], columns)
    start_up = timed({"docfold --eval 1": partial(run, [setting.docfold.program, "--eval", "1"])}, rounds=11, seconds=2)
    setting.report.comparison("Start-up", start_up, {})


def search(setting: Setting) -> None:
    setting.load(setting.docfold, ["posts"])
    if setting.mongo:
        setting.load_mongo(setting.mongo, ["posts"])
    with setting.docfold.serving() as uri:
        servers = [f"docfold={uri}"] + ([f"MongoDB={setting.mongo.uri}"] if setting.mongo else [])
        times = medians(run([sys.executable, BENCH / "search.py", setting.file("posts"), setting.scratch,
                             *servers]).output)
    columns: Columns = {"MongoDB": times.get("MongoDB")} if setting.peers else {}
    setting.report.comparison("Text search", times["docfold"], columns | {"SQLite's FTS5": times["SQLite"]})


def design_views(setting: Setting) -> None:
    for size in (setting.scaled(20_000), setting.scaled(200_000)):
        with (setting.new_store(f"design{size}").serving() as uri,
              couch_server(setting.scratch / f"couch{size}") if setting.peers else nullcontext() as port):
            ports = [str(port)] if port else []
            times = medians(run([sys.executable, BENCH / "design_views.py", str(size), uri, *ports]).output)
        setting.report.comparison(f"A design document on {size:,} sales", times["docfold"],
                                  {"CouchDB": times.get("CouchDB")} if setting.peers else {})


def interfaces(setting: Setting) -> None:
    plan = BENCH / "commands.json"
    rows: dict[str, Row] = {name: {} for name in json.loads(plan.read_text())}
    for size, runs in ((10, "21"), (setting.scaled(SIZES["orders"]), "3")):
        docfold = setting.new_store(f"interfaces{size}")
        docfold.load_sample("orders", size)
        lines = run([docfold.build / "bench" / "commands", docfold.folder, plan, runs]).output
        in_shell = f"load('{BENCH / 'commands.js'}'); measureCommands({plan.read_text()}, {runs})"
        lines += docfold.evaluate(in_shell).output + "\n"
        with docfold.serving() as uri:
            lines += run([*WITH_PYMONGO, "commands", uri, plan, runs]).output
        for system, times in medians(lines).items():
            for name, row in rows.items():
                row[f"{system}, {size:,}"] = times[name]
    setting.report.table("Commands through each interface, by number of orders, in ms", rows)


def files(setting: Setting) -> None:
    systems = {"docfold": setting.new_store("files"), "MongoDB's tools": setting.mongo}
    times: dict[str, Times] = {}
    table = setting.scratch / "events.csv"
    setting.load(setting.docfold, ["events"])
    setting.docfold.export("events", table)
    for name, system in systems.items():
        for size in (10, setting.scaled(SIZES["orders"])) if system else ():
            assert system
            source, dump = setting.docfold.sample("orders", size), setting.scratch / "dump"
            shutil.rmtree(dump, ignore_errors=True)
            for verb, action, path in (("import", system.load, source),
                                       ("export", system.export, setting.scratch / "out.json"),
                                       ("dump", system.dump, dump), ("restore", system.restore, dump)):
                step = {f"{verb} {size:,} orders": partial(action, "copy", path)}
                times.setdefault(name, {}).update(timed(step, rounds=3, seconds=2))
        if system:
            label = f"import {setting.scaled(SIZES['events']):,} events from CSV"
            load_table = {label: partial(system.load, "copy", table)}
            times[name].update(timed(load_table, rounds=3, seconds=2))
    ours = times.pop("docfold")
    setting.report.comparison("Files", ours, {"MongoDB's tools": times.get("MongoDB's tools")} if setting.peers else {})
