"""One design document in each system, as lines of `system operation milliseconds result`.

Usage: design_views.py DOCUMENTS URI [COUCHDB_PORT]
"""
import json
import random
import sys
import time
import zlib
from base64 import b64encode
from http.client import HTTPConnection
from typing import Any, Callable, Union
from urllib.parse import urlencode

from pymongo import MongoClient

DESIGN = {"views": {"by_day": {"map": "function (doc) { emit(doc.day.split('-').map(Number), doc.cents); }",
                               "reduce": "_sum"}}}
Rows = list[dict[str, Any]]


class InDocfold:
    name = "docfold"

    def __init__(self, uri: str) -> None:
        client: Any = MongoClient(uri)
        self.db = client.shop

    def insert(self, sales: Rows) -> None:
        self.db.sales.insert_many(sales)

    def define(self) -> None:
        self.db.command("createDesignViews", "sales", design=DESIGN)

    def rows(self, **options: object) -> Any:
        return self.db.command("rows", "by_day", batchSize=1 << 30, **options)["cursor"]["firstBatch"]


class InCouchDB:
    name = "CouchDB"

    def __init__(self, port: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", int(port))
        self.send("PUT", "")

    def send(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Content-Type": "application/json", "Authorization": f"Basic {b64encode(b'bench:bench').decode()}"}
        self.connection.request(method, f"/shop{path}", json.dumps(body) if body else None, headers)
        response = self.connection.getresponse()
        reply = json.load(response)
        if response.status >= 300:
            raise SystemExit(f"CouchDB: {reply}")
        return reply

    def insert(self, sales: Rows) -> None:
        self.send("POST", "/_bulk_docs", {"docs": sales})

    def define(self) -> None:
        self.send("PUT", "/_design/shop", DESIGN)

    def rows(self, **options: object) -> Any:
        names = {"groupLevel": "group_level", "startKey": "startkey", "endKey": "endkey"}
        query = urlencode({names.get(name, name): json.dumps(value) for name, value in options.items()})
        return self.send("GET", f"/_design/shop/_view/by_day?{query}")["rows"]


def run_in(system: Union[InDocfold, InCouchDB], count: int) -> None:
    rng = random.Random(1)

    def add_sales(how_many: int) -> None:
        system.insert([{"_id": f"{rng.getrandbits(64):016x}", "cents": rng.randrange(10_000), "shop": rng.randrange(50),
                        "day": f"{rng.randint(2024, 2026)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"}
                       for _ in range(how_many)])

    def measure(name: str, read: Callable[[], Any]) -> None:
        start = time.perf_counter()
        rows = read()
        millis = (time.perf_counter() - start) * 1000
        digest = zlib.crc32(repr([([int(part) for part in row["key"]], int(row["value"])) for row in rows]).encode())
        print(system.name, name, millis, digest)

    def build() -> Any:
        system.define()
        return system.rows(key=[2025, 6, 1], groupLevel=3)

    for done in range(0, count, 5000):
        add_sales(min(5000, count - done))
    measure("first_build", build)
    for _ in range(15):
        measure("range", lambda: system.rows(startKey=[2025, 6], limit=500, reduce=False))
        measure("roll_up", lambda: system.rows(groupLevel=2))
    for step in range(15):
        add_sales(30)
        measure(f"catch_up:{step}", lambda: system.rows(key=[2025, 6, 1], groupLevel=3))


run_in(InDocfold(sys.argv[2]), int(sys.argv[1]))
for couch_port in sys.argv[3:]:
    run_in(InCouchDB(couch_port), int(sys.argv[1]))
