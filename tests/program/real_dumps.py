"""Dumps to and from real MongoDB, with its own tools. `./dev peers` installs them, and runs this."""
import socket
import subprocess

from clients import PEERS
from dumps import LISTING, LONG_NAME, STORE
from files import EVERY_TYPE
from harness import PROGRAM, ProgramTest

SHELL = PEERS / "mongo42/bin/mongo"
FORMS = (["--out=plain"], ["--out=packed", "--gzip"], ["--archive=one"], ["--archive=two", "--gzip"])
# What MongoDB has, and we lack.
EXTRAS = """db.c.createIndex({text: 'text'}); db.c.createIndex({at: '2dsphere'}); db.c.createIndex({'$**': 1});
    db.createView('piped', 'c', []); db.getSiblingDB('other').createCollection('log', {capped: true, size: 4096})"""


class RealDumps(ProgramTest):
    def start_mongod(self, release: str) -> str:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (self.folder / "mongod").mkdir()
        server = self.enterContext(subprocess.Popen(
            [PEERS / release / "bin/mongod", "--dbpath", self.folder / "mongod", "--bind_ip", "127.0.0.1",
             "--port", str(port), "--nounixsocket"], stdout=subprocess.DEVNULL))
        self.addCleanup(server.kill)
        uri = f"mongodb://127.0.0.1:{port}"
        self.wait_until(lambda: self.attempt([SHELL, uri, "--eval", "1"]).returncode == 0)
        return uri

    def there_and_back(self, release: str, tools: str) -> None:
        uri = self.start_mongod(release)
        self.evaluate(f"{STORE}; {EVERY_TYPE}")
        # In MongoDB, our view is a collection.
        self.output("bash", "-e", "-c", "docfold export --dbpath store -c halves --out halves.json;"
                    "docfold backup --dbpath store expected; docfold --dbpath expected --eval 'db.halves.drop()';"
                    "docfold import --dbpath expected halves.json")
        self.evaluate("db.getSiblingDB('other').createCollection('log')", "expected")
        for number, form in enumerate(FORMS):
            with self.subTest(form):
                reading = [flag.replace("--out", "--dir") for flag in form]
                for side in ("ours", "theirs"):
                    (self.folder / side).mkdir(exist_ok=True)
                self.output(PROGRAM, "dump", "--dbpath", "../store", *form, cwd=self.folder / "ours")
                self.output(SHELL, uri, "--eval", "db.dropDatabase(); db.getSiblingDB('other').dropDatabase()")
                self.output("timeout", "-sKILL", "60", PEERS / tools / "bin/mongorestore", f"--uri={uri}",
                            "--stopOnError", *reading, cwd=self.folder / "ours")
                self.output(SHELL, uri, "--eval", EXTRAS)
                if tools == "tools42":  # which cannot write a file for that name
                    self.output(SHELL, uri, "--eval",
                                f"assert.commandWorked(db['{LONG_NAME}'].renameCollection('short'))")
                self.output("timeout", "-sKILL", "60", PEERS / tools / "bin/mongodump", f"--uri={uri}", *form,
                            cwd=self.folder / "theirs")
                self.output(PROGRAM, "restore", "--dbpath", f"../{number}", *reading, cwd=self.folder / "theirs")
                if tools == "tools42":
                    self.evaluate(f"db.short.renameCollection('{LONG_NAME}')", str(number))
                self.assertEqual(self.evaluate(LISTING, str(number)), self.evaluate(LISTING, "expected"))
                self.assertIn(LONG_NAME, self.evaluate(LISTING, str(number)))

    def test_mongodb_4_2(self) -> None:
        self.there_and_back("mongo42", "tools")

    def test_mongodb_4_2_with_its_own_tools(self) -> None:
        self.there_and_back("mongo42", "tools42")

    def test_mongodb_8(self) -> None:
        self.there_and_back("mongo8", "tools")
