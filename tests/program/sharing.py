"""More than one process on one store."""
import subprocess

from harness import PROGRAM, ProgramTest

VIEW = "db.createMapReduceView('total', 'c', 'emit(0, this.n)', (key, values) => Array.sum(values))"


class Sharing(ProgramTest):
    def start(self, *arguments: str, store: str = "store") -> "subprocess.Popen[bytes]":
        """A shell, once it has printed its first line."""
        shell = self.enterContext(subprocess.Popen(
            [PROGRAM, "--dbpath", store, "--quiet", *arguments], cwd=self.folder, env=self.environment,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(shell.kill)
        assert shell.stdin and shell.stdout
        shell.stdin.write(b"print('open')\n")
        shell.stdin.flush()
        shell.stdout.readline()
        return shell

    def test_the_program_attaches_to_a_repl_however_long_its_path(self) -> None:
        self.environment["TMPDIR"] = "/tmp"
        for store in ("store", "long" * 30):
            with self.subTest(store):
                repl = self.start(store=store)
                self.assertEqual(self.evaluate("db.c.insertOne({n: 1}); db.c.count()", store), "1")
                self.assertEqual(repl.communicate(b"db.c.count()\n")[0], b"1\n")
                self.assertEqual(list((self.folder / store).glob("*.sock")), [])

    def test_files_go_in_and_out_of_a_served_store(self) -> None:
        self.serve("--port", "0")
        (self.folder / "in.csv").write_text("_id,n\n" + "".join(f"{n},{n}\n" for n in range(30000)))
        self.output(PROGRAM, "import", "--dbpath", "store", "-c", "c", "in.csv")
        (self.folder / "more.csv").write_text("_id,n\n-1,1\n7,0\n")
        self.assertIn("more.csv, line 3: E11000",
                      self.complaint(PROGRAM, "import", "--dbpath", "store", "-c", "c", "more.csv"))
        self.assertEqual(self.evaluate("db.c.count()"), "30000")
        skipping = self.attempt([PROGRAM, "import", "--dbpath", "store", "-c", "c", "--skipErrors", "more.csv"])
        self.assertRegex(skipping.stderr.decode(), r"(?s)line 3: E11000.*imported 1 document")
        self.evaluate(f"db.c.import('more.csv', {{mode: 'upsert'}}); db.c.createIndex({{n: 1}}); {VIEW}")
        summary = "[db.c.count(), db.c.getIndexes().length, db.total.findOne().value].join()"
        self.assertEqual(self.evaluate(summary), "30001,2,449984994")
        self.output(PROGRAM, "dump", "--dbpath", "store", "dump")
        self.evaluate("db.c.deleteMany({}); db.c.find().export('none.json')")
        self.output(PROGRAM, "restore", "--dbpath", "store", "--drop", "dump")
        self.assertEqual(self.evaluate(summary), "30001,2,449984994")

    def test_readers_work_beside_an_owner_that_does_not_serve(self) -> None:
        owner = self.start("--eval", f"{VIEW}; db.c.insertMany([{{n: 1}}, {{n: 2}}]); print('open'); sleep(600000)")
        before = self.contents("store")
        for writer in (["--eval", "1"], ["serve"]):
            self.assertRegex(self.complaint(PROGRAM, *writer, "--dbpath", "store"),
                             f"already open, in process {owner.pid}.*--readOnly")
        reader = [str(PROGRAM), "--dbpath", "store", "--readOnly", "--eval"]
        self.assertEqual(self.output(*reader, "db.total.findOne({_id: 0}).value"), "3\n")
        self.assertIn("only for reading", self.complaint(*reader, "db.c.insertOne({})"))
        self.assertEqual(len(self.output(PROGRAM, "export", "--dbpath", "store", "-c", "c").splitlines()), 2)
        self.assertIn("sound", self.output(PROGRAM, "check", "--dbpath", "store"))
        self.output(PROGRAM, "backup", "--dbpath", "store", "copy")
        self.assertEqual(self.evaluate("db.c.count()", "copy"), "2")
        self.assertEqual(self.contents("store"), before)

    def test_killing_either_process_harms_neither_the_store_nor_the_other(self) -> None:
        owner = self.start()
        within = "const s = db.getMongo().startSession(); s.startTransaction(); s.getDatabase('test').c.insertOne({})"
        self.start("--eval", f"{within}; print('open'); sleep(600000)").kill()
        client = self.start("--eval", "void db.c.insertOne({})", "--shell")
        owner.kill()
        owner.wait()
        printed, complaint = client.communicate(b"db.c.count()\nprint('alive')\n")
        self.assertIn(b"has gone", complaint)
        self.assertIn(b"alive", printed)
        self.assertEqual(self.evaluate("db.c.count()"), "1")
