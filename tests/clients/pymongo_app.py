"""An application's use of PyMongo 3 or 4. Usage: pymongo_app.py URI"""
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, Callable

import pymongo
from bson import Code, Decimal128, Int64
from pymongo import errors

client: Any = pymongo.MongoClient(sys.argv[1], serverSelectionTimeoutMS=10_000)
db = client.shop


def failure(kind: type, action: Callable[[], object]) -> Any:
    try:
        action()
    except Exception as error:
        assert isinstance(error, kind), error
        return error
    raise AssertionError(f"no {kind.__name__}")


assert client.server_info()["version"].startswith("8.0")
typed = {"_id": 1, "at": datetime(2020, 1, 2), "long": Int64(5), "price": Decimal128("1.50"),
         "bytes": b"\0\1", "é": [None]}
db.typed.insert_one(typed)
assert db.typed.find_one(1) == typed

# Several messages' worth of writes, and several batches of reads.
db.big.insert_many({"_id": number, "text": "x" * 1000} for number in range(60_000))
assert [found["_id"] for found in db.big.find({}, no_cursor_timeout=True)] == list(range(60_000))
with db.big.find(batch_size=2) as cursor:
    next(cursor)
    cursor_id = Int64(cursor.cursor_id)
assert failure(errors.OperationFailure, lambda: db.command("getMore", cursor_id, collection="big")).code == 43

assert db.users.create_index("name", unique=True) == "name_1"
clash = failure(errors.BulkWriteError, lambda: db.users.insert_many([{"name": name} for name in "abac"], ordered=False))
assert (clash.details["nInserted"], [error["index"] for error in clash.details["writeErrors"]]) == (3, [2])
details = failure(errors.DuplicateKeyError, lambda: db.users.insert_one({"name": "a"})).details
assert (details["keyPattern"], details["keyValue"]) == ({"name": 1}, {"name": "a"})
assert db.users.update_many({}, {"$set": {"n": 0}}).modified_count == 3
assert db.users.find_one_and_delete({"name": "c"}, {"_id": 0}) == {"name": "c", "n": 0}
assert (db.users.count_documents({"n": 0}), db.users.estimated_document_count()) == (2, 2)
replicated = db.users.with_options(write_concern=pymongo.WriteConcern(w=2))
assert "replication" in str(failure(errors.OperationFailure, lambda: replicated.insert_one({"name": "d"})))
assert db.users.distinct("name") == ["a", "b"]
assert sorted(db.users.index_information()) == ["_id_", "name_1"]
assert (sorted(db.list_collection_names()), client.list_database_names()) == (["big", "typed", "users"], ["shop"])
failure(errors.ExecutionTimeout, lambda: list(db.users.find({"$where": "for (;;);"}).max_time_ms(20)))
if pymongo.version_tuple[0] >= 4:
    hurried: Any = pymongo.MongoClient(sys.argv[1], timeoutMS=500)
    assert failure(errors.PyMongoError, lambda: hurried.shop.users.find_one({"$where": "for (;;);"})).timeout
assert failure(errors.OperationFailure, lambda: db.command("shardCollection", "users")).code == 59


def increment(number: int) -> None:
    def change(session: Any = None) -> None:
        db.users.update_one({"name": "a"}, {"$inc": {"n": 1}}, session=session)

    with client.start_session() as session:
        session.with_transaction(change) if number % 5 == 0 else change()


with ThreadPoolExecutor(20) as pool:
    list(pool.map(increment, range(200)))
assert db.users.find_one({"name": "a"})["n"] == 200

db.texts.insert_many([{"text": "to be or not to be"}, {"text": "be quick"}])
words = Code("function () { this.text.split(' ').forEach(function (word) { emit(word, weight); }); }", {"weight": 1})
total = Code("function (word, counts) { return Array.sum(counts); }")
if pymongo.version_tuple[0] < 4:
    assert db.texts.map_reduce(words, total, "counts").name == "counts"
    assert db.texts.inline_map_reduce(words, total) == list(db.counts.find())
    assert "OP_QUERY" in str(failure(errors.OperationFailure, lambda: list(db.counts.find_raw_batches())))
else:
    db.command("mapReduce", "texts", map=words, reduce=total, out="counts")
assert {row["_id"]: row["value"] for row in db.counts.find()} == {"be": 3, "not": 1, "or": 1, "quick": 1, "to": 2}

client.drop_database("shop")
assert client.list_database_names() == []
client.close()
print("PyMongo", pymongo.version)
