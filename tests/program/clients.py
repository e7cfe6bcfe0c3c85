"""Real clients and real Spark. `./dev peers` installs them, and runs this."""
import os
import re
import sys
from pathlib import Path

from harness import BUILD, PROGRAM, ROOT, ProgramTest

PEERS = Path(os.environ.get("DOCFOLD_PEERS", BUILD / "peers"))
CLIENTS = ROOT / "tests" / "clients"
# These need what only our shell does: a fourth argument that counts, today's JavaScript, views, and sums of decimals.
NEED_OUR_SHELL = {"tutorial-recent-actions-query", "mr-modern-syntax", "agg-now-is-constant", "mr-decimal-arithmetic",
                  "mr-decimal-as-double"}


class Clients(ProgramTest):
    def test_pymongo(self) -> None:
        for python, major in ((PEERS / "python/bin/python", "4"), (Path("/usr/bin/python3"), "3")):
            for flags in (list[str](), ["--port", "0"]):
                with self.subTest(version=major, flags=flags):
                    _, uri = self.serve(*flags, store=f"store{major}{len(flags)}")
                    self.assertRegex(self.output(python, CLIENTS / "pymongo_app.py", uri), f"^PyMongo {major}")

    def test_node(self) -> None:
        self.environment["NODE_PATH"] = str(PEERS / "node/node_modules")
        uri = self.serve()[1]
        for app in ("node_app.js", "mongoose_app.js", "pouchdb_views.js"):
            with self.subTest(app):
                self.assertEqual(self.output("node", CLIENTS / app, uri), "done\n")

    def test_mongosh(self) -> None:
        # It would report to its makers, and ask them for updates.
        (self.folder / ".mongodb/mongosh").mkdir(parents=True)
        (self.folder / ".mongodb/mongosh/config").write_text(
            '{"enableTelemetry": false, "updateURL": "", "snippetIndexSourceURLs": ""}')
        printed = self.output(PEERS / "node/node_modules/.bin/mongosh", "--quiet", "--apiVersion", "1",
                              self.serve("--port", "0")[1], "--eval", """
            db.runs.insertMany([{seconds: 41}, {seconds: 38}]);
            const ranked = db.runs.aggregate({$setWindowFields: {sortBy: {seconds: 1}, output: {place: {$rank: {}}}}});
            [db.version(), db.stats().objects, db.runs.stats().count, db.serverStatus().ok,
             ranked.next().seconds].join()""")
        self.assertEqual(printed, "8.0.0,2,2,1,38\n")

    def test_the_examples_that_embed_it(self) -> None:
        self.environment.update(NODE_PATH=str(PEERS / "node/node_modules"), LD_LIBRARY_PATH=str(BUILD / "packaging"),
                                PATH=f"{PROGRAM.parent}:{os.environ['PATH']}")
        for runner, example in ((str(PEERS / "python/bin/python"), "from_python.py"), ("node", "from_mongoose.js")):
            with self.subTest(example):
                self.assertEqual(self.output(runner, ROOT / "docs/examples" / example, example), "hello\n")

    def test_tools(self) -> None:
        server, uri = self.serve("--port", "0")
        tools = PEERS / "tools/bin"
        (self.folder / "in.json").write_text(self.generated("visits", 3000))
        self.output(tools / "mongoimport", f"--uri={uri}/test", "-c", "visits", "in.json")
        self.output(PEERS / "mongo42/bin/mongo", uri, "--eval", """
            db.visits.createIndex({userid: 1}, {unique: true});
            assert.commandWorked(db.runCommand({createMapReduceView: 'groups', source: 'visits',
                                                map: 'emit(this.groupid, 1)',
                                                reduce: '(key, ones) => ones.length'}))""")
        self.output(tools / "mongodump", f"--uri={uri}/test", "--out", "dump")
        copy, other = self.serve("--port", "0", store="copy")
        for _ in range(2):
            self.output(tools / "mongorestore", f"--uri={other}", "--drop", "dump")
        exported = self.output(tools / "mongoexport", f"--uri={other}/test", "-c", "groups")
        self.assertEqual(len(exported.splitlines()), 100)
        for each in (server, copy):
            each.terminate()
            each.wait()
        self.output(PROGRAM, "import", "--dbpath", "direct", "-c", "visits", "in.json")
        listing = "hex_md5(tojson(db.visits.find().toArray()))"
        self.assertEqual(self.evaluate(listing, "copy"), self.evaluate(listing, "direct"))
        self.assertEqual(self.evaluate("db.visits.getIndexes()[1].unique", "copy"), "true")

    def test_transactions_in_the_mongo_shell(self) -> None:
        printed = self.output(PEERS / "mongo42/bin/mongo", "--quiet", self.serve("--port", "0")[1], "--eval", """
            const session = db.getMongo().startSession(), accounts = session.getDatabase('test').accounts;
            for (const end of ['commitTransaction', 'abortTransaction']) {
              session.startTransaction({readConcern: {level: 'snapshot'}, writeConcern: {w: 'majority'}});
              accounts.insertMany([{cents: 1}, {cents: 2}]);
              accounts.updateOne({cents: 1}, {$inc: {cents: 10}});
              accounts.findOneAndDelete({cents: 2});
              accounts.find().batchSize(2).itcount();
              session[end]();
            }
            print(db.accounts.find().map(account => account.cents))""")
        self.assertEqual(printed, "11\n")

    def test_the_cases_in_the_mongo_shell(self) -> None:
        cases = [path for path in sorted((ROOT / "tests/cases").glob("*.js"))
                 if re.match("(tutorial|mr|crud|agg)-", path.name) and path.stem not in NEED_OUR_SHELL]
        self.assertGreater(len(cases), 50)
        for number, case in enumerate(cases):
            with self.subTest(case.name):
                server, uri = self.serve("--port", "0", store=f"store{number}")
                printed = self.output(PEERS / "mongo42/bin/mongo", "--quiet", uri, case)
                server.terminate()
                self.assertEqual(printed, case.with_suffix(".out").read_text())

    def test_reference_jobs_on_spark(self) -> None:
        python = PEERS / "python/bin/python"
        self.environment |= {"PYSPARK_PYTHON": str(python), "SPARK_LOCAL_IP": "127.0.0.1"}
        for job, collection in (("per_user", "events"), ("word_count", "posts"), ("revenue", "products")):
            with self.subTest(job):
                (self.folder / "in.json").write_text(self.generated(collection, 20_000))
                (self.folder / "job.js").write_text(
                    (ROOT / "bench/jobs.js").read_text() + f"var {{map, reduce, finalize}} = jobs.{job};")
                self.output(python, ROOT / "docs/examples/on_spark.py", "job.js", "in.json", job)
                parts = sorted((self.folder / job).glob("part-*"))
                self.assertGreater(len([part for part in parts if part.stat().st_size > 0]), 2)
                results = b"".join(part.read_bytes() for part in parts)
                self.output(PROGRAM, "import", "--dbpath", "store", "-c", "spark", "--drop", stdin=results)
                self.output(PROGRAM, "import", "--dbpath", "store", "--drop", "in.json")
                self.evaluate("load('job.js'); db.in.mapReduce(map, reduce, {finalize, out: 'embedded'})")
                spark, embedded = (self.output(PROGRAM, "export", "--dbpath", "store", "-c", name)
                                   for name in ("spark", "embedded"))
                self.assertTrue(spark == embedded)

    def generated(self, collection: str, count: int) -> str:
        return self.output(sys.executable, ROOT / "bench/generate.py", collection, str(count))
