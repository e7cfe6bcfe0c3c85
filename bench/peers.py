"""The systems that docfold is compared with. Each is found on the PATH."""
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional

from system import BENCH, LOAD_JOBS, PROCESS_BUDGET_MS, Word, millis, run


def installed(*programs: str) -> bool:
    return all(shutil.which(program) for program in programs)


class Mongo:
    def __init__(self, port: int) -> None:
        self.address = ["--host", "127.0.0.1", "--port", str(port)]
        self.uri = f"mongodb://127.0.0.1:{port}"

    def version(self) -> str:
        return self.evaluate("print(db.version())").strip()

    def load(self, collection: str, path: Path) -> None:
        as_table = ["--type", "csv", "--headerline"] if path.suffix == ".csv" else []
        run(["mongoimport", *self.address, "--quiet", "--db", "test", "--drop", "--collection", collection, *as_table,
             path])

    def export(self, collection: str, path: Path) -> None:
        run(["mongoexport", *self.address, "--quiet", "--db", "test", "--collection", collection, "--out", path])

    def dump(self, collection: str, path: Path) -> None:
        run(["mongodump", *self.address, "--quiet", "--db", "test", "--collection", collection, "--out", path])

    def restore(self, collection: str, path: Path) -> None:
        run(["mongorestore", *self.address, "--quiet", "--drop", "--nsInclude", f"test.{collection}", path])

    def evaluate(self, code: str) -> str:
        return run(["mongo", *self.address, "--quiet", "--eval", f"{LOAD_JOBS} {code}; undefined"]).output

    def settle(self) -> None:
        """Writes what it has loaded now, and not during someone's timed run."""
        self.evaluate("assert.commandWorked(db.adminCommand({fsync: 1}))")


@dataclass
class InMongo:
    """A Contender. `options` are mapReduce's, or "null" for the pipeline."""
    server: Mongo
    options: str
    runs: int

    def times(self, job: str) -> list[float]:
        output = self.server.evaluate(f"measure('{job}', {self.options}, {self.runs}, {PROCESS_BUDGET_MS})")
        # Its shell's clock counts whole milliseconds.
        return [max(float(taken), 1) for taken in output.split()]

    def listing(self, job: str) -> str:
        return run(["mongoexport", *self.server.address, "--quiet", "--db", "test", "--collection", "result"]).output


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def listening(command: list[str], port: int) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


@contextmanager
def mongo_server(folder: Path) -> Iterator[Optional[Mongo]]:
    """A server of our own on a free loopback port, or None if MongoDB is not installed."""
    if not installed("mongod", "mongo", "mongoimport", "mongoexport", "mongorestore"):
        yield None
        return
    port = free_port()
    folder.mkdir()
    with listening(["mongod", "--dbpath", str(folder), "--bind_ip", "127.0.0.1", "--port", str(port), "--nounixsocket"],
                   port):
        yield Mongo(port)


@contextmanager
def couch_server(folder: Path) -> Iterator[Optional[int]]:
    """The loopback port of a server of our own, or None if CouchDB is not installed."""
    program = shutil.which("couchdb")
    if not program:
        yield None
        return
    port = free_port()
    folder.mkdir()
    (folder / "local.ini").write_text(
        f"[couchdb]\nsingle_node = true\ndatabase_dir = {folder}\nview_index_dir = {folder}\n"
        f"[chttpd]\nbind_address = 127.0.0.1\nport = {port}\n[admins]\nbench = bench\n[log]\nlevel = none\n")
    # Without a name, Erlang opens no port of its own.
    (folder / "vm.args").write_text("+Bd -noinput -kernel error_logger silent -sasl sasl_error_logger false\n")
    defaults = Path(program).parents[1] / "lib/couchdb/etc/default.ini"
    with listening(["env", f"COUCHDB_ARGS_FILE={folder}/vm.args", f"COUCHDB_INI_FILES={defaults} {folder}/local.ini",
                    program], port):
        yield port


class SqlEngine:
    """A Contender: SQLite or DuckDB, with the tables and queries of one .sql file."""
    RUNS = 5

    def __init__(self, program: str, queries: str, folder: Path) -> None:
        self.program = program
        self.command: list[Word] = [program, "-bail", "-list", "-noheader", folder / f"{queries}.db"]
        sections = re.split(r"^-- job: ([\w ]+)\n", (BENCH / f"{queries}.sql").read_text(), flags=re.MULTILINE)
        self.queries = dict(zip(sections[1::2], sections[2::2]))

    def version(self) -> str:
        return run([self.program, "--version"]).output.split()[0].lstrip("v")

    def script(self, verb: str, subject: str) -> str:
        """The subject's own script if it has one, or else the general one."""
        return self.queries.get(f"{verb} {subject}", self.queries[verb])

    def load(self, collection: str, path: Path) -> None:
        run(self.command, self.script("load", collection).replace("$table", collection).replace("$path", str(path)))

    def times(self, job: str) -> list[float]:
        """The program's own timer counts whole milliseconds, so this times each statement through its pipes."""
        with subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            def execute(statement: str) -> None:
                assert process.stdin and process.stdout
                process.stdin.write(f"{statement}\n.print done\n")
                process.stdin.flush()
                if process.stdout.readline() != "done\n":
                    raise SystemExit(f"{job}: {self.program} failed")

            times: list[float] = []
            while len(times) < self.RUNS and sum(times) < PROCESS_BUDGET_MS:
                execute("DROP TABLE IF EXISTS result;")
                times.append(millis(lambda: execute(f"CREATE TABLE result AS {self.queries[job]}")))
        return times

    def listing(self, job: str) -> str:
        return run(self.command, self.script("list", job)).output
