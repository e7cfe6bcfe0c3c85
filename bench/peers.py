"""The systems that docfold is compared with. Each is found on the PATH."""
import re
import shutil
import socket
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Optional

from system import BENCH, LOAD_JOBS, Result, parse_result, run


def installed(*programs: str) -> bool:
    return all(shutil.which(program) for program in programs)


class Mongo:
    def __init__(self, port: int) -> None:
        self.address = ["--host", "127.0.0.1", "--port", str(port)]
        self.uri = f"mongodb://127.0.0.1:{port}"

    def version(self) -> str:
        return self.evaluate("print(db.version())").strip()

    def load(self, collection: str, path: Path) -> None:
        run(["mongoimport", *self.address, "--quiet", "--db", "test", "--drop", "--collection", collection, path])

    def export(self, collection: str, path: Path) -> None:
        run(["mongoexport", *self.address, "--quiet", "--db", "test", "--collection", collection, "--out", path])

    def dump(self, collection: str, path: Path) -> None:
        run(["mongodump", *self.address, "--quiet", "--db", "test", "--collection", collection, "--out", path])

    def restore(self, collection: str, path: Path) -> None:
        run(["mongorestore", *self.address, "--quiet", "--drop", "--nsInclude", f"test.{collection}", path])

    def evaluate(self, code: str) -> str:
        return run(["mongo", *self.address, "--quiet", "--eval", f"{LOAD_JOBS} {code}; undefined"]).output

    def measure(self, job: str, options: str, runs: int) -> tuple[float, Result]:
        times = self.evaluate(f"measure('{job}', {options}, {runs})").split()
        return max(statistics.median(map(float, times)), 1), parse_result(self.evaluate("listResult()"))


@contextmanager
def mongo_server(folder: Path) -> Iterator[Optional[Mongo]]:
    """A server of our own on a free loopback port, or None if MongoDB is not installed."""
    if not installed("mongod", "mongo", "mongoimport"):
        yield None
        return
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder.mkdir()
    command = ["mongod", "--dbpath", str(folder), "--bind_ip", "127.0.0.1", "--port", str(port), "--nounixsocket"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield Mongo(port)
        finally:
            server.terminate()


class SqlEngine:
    """SQLite or DuckDB, with the tables and queries of one .sql file."""

    def __init__(self, program: str, queries: str, folder: Path) -> None:
        self.program = program
        self.database = folder / f"{queries}.db"
        sections = re.split(r"^-- job: (\w+)\n", (BENCH / f"{queries}.sql").read_text(), flags=re.MULTILINE)
        self.queries = dict(zip(sections[1::2], sections[2::2]))

    def version(self) -> str:
        return run([self.program, "--version"]).output.split()[0].lstrip("v")

    def execute(self, script: str) -> str:
        return run([self.program, "-bail", "-list", "-noheader", self.database], script).output

    def load(self, collection: str, path: Path) -> None:
        self.execute(self.queries["load"].replace("$table", collection).replace("$path", str(path)))

    def measure(self, job: str, runs: int) -> tuple[float, Result]:
        query = f"DROP TABLE IF EXISTS result;\n.timer on\nCREATE TABLE result AS {self.queries[job]}\n.timer off\n"
        seconds = re.findall(r"real ([\d.]+)", self.execute(query * runs))
        listing = self.execute("SELECT '[' || CAST(key AS TEXT) || ',' || CAST(value AS TEXT) || ']' FROM result;")
        return max(statistics.median(map(float, seconds)) * 1000, 1), parse_result(listing)
