"""Text search in each system, as lines of `system operation milliseconds result`.

Usage: search.py POSTS.json FOLDER SYSTEM=URI..., where each server has those posts.
"""
import json
import re
import sqlite3
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any, Callable

from pymongo import MongoClient

WORDS = 200


def measure(system: str, name: str, action: Callable[[], object], calls: int = 1) -> None:
    start = time.perf_counter()
    result = action()
    print(system, name, (time.perf_counter() - start) * 1000 / calls, result)


def search(system: str, words: dict[str, list[str]], find: Callable[[str], list[Any]]) -> None:
    for name, chosen in list(words.items()) * 5:
        measure(system, name, lambda: sum(len(find(word)) for word in chosen), len(chosen))


def in_server(system: str, uri: str, words: dict[str, list[str]]) -> None:
    client: Any = MongoClient(uri, journal=True)
    posts = client.test.posts
    measure(system, "build", lambda: posts.create_index([("text", "text")], default_language="none", name="words"))
    search(system, words, lambda word: list(posts.find({"$text": {"$search": word}})))
    posts.drop_indexes()


def in_sqlite(path: Path, posts: list[Any], words: dict[str, list[str]]) -> None:
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("BEGIN")
    db.execute("CREATE TABLE posts (text, tags)")
    db.executemany("INSERT INTO posts VALUES (?, ?)", ((post["text"], json.dumps(post["tags"])) for post in posts))
    db.execute("CREATE VIRTUAL TABLE words USING fts5(text, tags UNINDEXED, content=posts)")
    db.execute("COMMIT")
    measure("SQLite", "build", lambda: db.execute("INSERT INTO words (words) VALUES ('rebuild')") and "words")
    query = "SELECT rowid, * FROM words WHERE words MATCH ?"
    search("SQLite", words, lambda word: db.execute(query, [f'"{word}"']).fetchall())


def main(source: str, folder: str, *servers: str) -> None:
    posts = [json.loads(line) for line in Path(source).read_text().splitlines()]
    counts = Counter(word for post in posts for word in re.findall(r"\w+", post["text"]))
    ranked = [word for word, _ in counts.most_common()]
    words = {"rare_word": ranked[-WORDS:], "common_word": ranked[20:25]}
    for server in servers:
        system, uri = server.split("=", 1)
        in_server(system, uri, words)
    in_sqlite(Path(folder) / "search.db", posts, words)


main(*sys.argv[1:])
