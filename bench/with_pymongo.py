"""The work of store_bench.cpp or commands.cpp, over the wire.

Usage: with_pymongo.py store DOCUMENTS SYSTEM=URI..., or with_pymongo.py commands URI PLAN RUNS
"""
import json
import sys
import time
from pathlib import Path
from typing import Any, Callable

from bson import SON, Code, Int64
from pymongo import MongoClient

# How often to run it, and a step, whose results are added up.
Operation = tuple[int, Callable[[int], Any]]
TURNS = 20


def measure(name: str, systems: dict[str, Operation]) -> None:
    """The systems take turns, so that they meet the same noise."""
    seconds, totals = dict.fromkeys(systems, 0.0), dict.fromkeys(systems, 0)
    for turn in range(TURNS):
        for system, (count, step) in systems.items():
            start = time.perf_counter()
            totals[system] += sum(map(step, range(count * turn // TURNS, count * (turn + 1) // TURNS)))
            seconds[system] += time.perf_counter() - start
    for system in systems:
        print(system, name, seconds[system] * 1000, totals[system])


def store_operations(uri: str, size: int) -> dict[str, Operation]:
    """Every write waits for the journal. There are a tenth as many point reads as from C++."""
    db: Any = MongoClient(uri, journal=True).test
    expenses = db.expenses

    def scattered(step: int) -> int:
        return step * 1_000_003 % size

    def expense(number: int) -> dict[str, Any]:
        return {"_id": number, "cents": scattered(number), "category": f"category {number % 20}",
                "note": "lunch with the team at the corner place"}

    def read_range(step: int) -> int:
        cents = {"$gte": scattered(step), "$lt": scattered(step) + 100}
        return sum(found["_id"] for found in expenses.find({"cents": cents}))

    def map_reduce(_step: int) -> int:
        reply = db.command("mapReduce", "expenses", map=Code("function () { emit(this.category, this.cents); }"),
                           reduce=Code("function (key, values) { return Array.sum(values); }"), out={"inline": 1})
        return int(reply["results"][0]["value"])

    batches = [[expense(number) for number in range(first, first + 1000)] for first in range(0, size, 1000)]
    expenses.drop()
    expenses.create_index("cents")
    return {
        "batched_inserts": (len(batches), lambda i: len(expenses.insert_many(batches[i]).inserted_ids)),
        "point_reads": (size // 10, lambda i: expenses.find_one({"_id": scattered(i)})["cents"]),
        "indexed_ranges": (500, read_range),
        "single_inserts": (500, lambda i: expenses.insert_one(expense(size + i)).acknowledged),
        "single_updates": (
            500, lambda i: expenses.update_one({"_id": scattered(i)}, {"$inc": {"cents": 1}}).modified_count),
        "mapReduce": (1, map_reduce),
    }


def store(documents: str, *servers: str) -> None:
    addresses = dict(server.split("=", 1) for server in servers)
    systems = {system: store_operations(uri, int(documents)) for system, uri in addresses.items()}
    for name in systems["docfold"]:
        measure(name, {system: operations[name] for system, operations in systems.items()})


def commands(uri: str, plan: str, runs: str) -> None:
    db: Any = MongoClient(uri).test

    def run(command: Any) -> int:
        cursor = db.command(command).get("cursor", {"firstBatch": [], "id": 0})
        fetched = len(cursor["firstBatch"])
        while cursor["id"]:
            cursor = db.command("getMore", Int64(cursor["id"]))["cursor"]
            fetched += len(cursor["nextBatch"])
        return fetched

    for name, (*setup, timed) in json.loads(Path(plan).read_text(), object_pairs_hook=SON).items():
        for _ in range(int(runs)):
            for command in setup:
                run(command)
            measure(name, {"wire": (1, lambda _: run(timed))})
            db.out.drop()
            db.orders.drop_indexes()


if sys.argv[1] == "store":
    store(*sys.argv[2:])
else:
    commands(*sys.argv[2:])
