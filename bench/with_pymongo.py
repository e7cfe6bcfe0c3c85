"""The work of store_bench.cpp or commands.cpp, over the wire.

Usage: with_pymongo.py store SYSTEM URI DOCUMENTS, or with_pymongo.py commands URI PLAN RUNS
"""
import json
import sys
import time
from pathlib import Path
from typing import Any, Callable

from bson import SON, Code, Int64
from pymongo import MongoClient


def measure(system: str, operation: str, count: int, step: Callable[[int], int]) -> None:
    start = time.perf_counter()
    total = sum(map(step, range(count)))
    print(system, operation, (time.perf_counter() - start) * 1000, total)


def store(system: str, uri: str, documents: str) -> None:
    """Every write waits for the journal. There are a tenth as many point reads as from C++."""
    db: Any = MongoClient(uri, journal=True).test
    size = int(documents)
    expenses = db.expenses

    def scattered(step: int) -> int:
        return step * 1_000_003 % size

    def expense(number: int) -> dict[str, Any]:
        return {"_id": number, "cents": scattered(number), "category": f"category {number % 20}",
                "note": "lunch with the team at the corner place"}

    batches = [[expense(number) for number in range(first, first + 1000)] for first in range(0, size, 1000)]
    expenses.drop()
    expenses.create_index("cents")
    measure(system, "batched_inserts", len(batches), lambda i: len(expenses.insert_many(batches[i]).inserted_ids))
    measure(system, "point_reads", size // 10, lambda i: expenses.find_one({"_id": scattered(i)})["cents"])
    measure(system, "indexed_ranges", 500, lambda i: sum(
        found["_id"] for found in expenses.find({"cents": {"$gte": scattered(i), "$lt": scattered(i) + 100}})))
    measure(system, "single_inserts", 500, lambda i: expenses.insert_one(expense(size + i)).acknowledged)
    measure(system, "single_updates", 500,
            lambda i: expenses.update_one({"_id": scattered(i)}, {"$inc": {"cents": 1}}).modified_count)
    measure(system, "mapReduce", 1, lambda _: int(db.command(
        "mapReduce", "expenses", map=Code("function () { emit(this.category, this.cents); }"),
        reduce=Code("function (key, values) { return Array.sum(values); }"), out={"inline": 1})["results"][0]["value"]))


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
            measure("wire", name, 1, lambda _: run(timed))
            db.out.drop()
            db.orders.drop_indexes()


(store if sys.argv[1] == "store" else commands)(*sys.argv[2:])
