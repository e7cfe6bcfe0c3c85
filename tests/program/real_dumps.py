"""Dumps to and from real MongoDB, with its own tools. `./dev peers` installs them, and runs this."""
from clients import PEERS
from dumps import LISTING, LONG_NAME, RULES, RULES_HOLD, STORE
from files import EVERY_TYPE
from harness import PROGRAM
from reference import SHELL, BesideMongoDB

FORMS = (["--out=plain"], ["--out=packed", "--gzip"], ["--archive=one"], ["--archive=two", "--gzip"])
# What MongoDB has, and we lack.
EXTRAS = """db.c.createIndex({at: '2dsphere'}); db.c.createIndex({'$**': 1});
    db.getSiblingDB('other').createCollection('log', {capped: true, size: 4096})"""


class RealDumps(BesideMongoDB):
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

    def test_rules_and_views(self) -> None:
        uri = self.start_mongod("mongo8")
        self.evaluate(RULES)
        self.output(PROGRAM, "dump", "--dbpath", "store", "--out=ours")
        self.output(PEERS / "tools/bin/mongorestore", f"--uri={uri}", "--stopOnError", "ours")
        self.assertEqual(self.output(SHELL, "--quiet", uri, "--eval", RULES_HOLD), "ok\n")
        self.output(PEERS / "tools/bin/mongodump", f"--uri={uri}", "--out=theirs")
        self.output(PROGRAM, "restore", "--dbpath", "copy", "theirs")
        self.assertEqual(self.evaluate(RULES_HOLD, "copy"), "ok")

    def test_mongodb_4_2(self) -> None:
        self.there_and_back("mongo42", "tools")

    def test_mongodb_4_2_with_its_own_tools(self) -> None:
        self.there_and_back("mongo42", "tools42")

    def test_mongodb_8(self) -> None:
        self.there_and_back("mongo8", "tools")
