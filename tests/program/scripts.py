"""Scripts, and how the program ends."""
import re
import signal
import subprocess
import sys

from harness import PROGRAM, ROOT, ProgramTest


class Scripts(ProgramTest):
    def test_scripts_that_assert(self) -> None:
        scripts = sorted((ROOT / "tests" / "scripts").glob("*.js"))
        self.assertTrue(scripts)
        for script in scripts:
            with self.subTest(script.name):
                self.output(PROGRAM, script, cwd=ROOT)

    def test_every_operator_has_a_recorded_case(self) -> None:
        sources = [*(ROOT / "lib/query").rglob("*.cpp"), *(ROOT / "mr/pipeline").rglob("*.cpp")]
        rows = {name for path in sources for name in re.findall(r'\{\s*"(\$\w+)",', path.read_text())}
        named = {name for path in (ROOT / "tests/cases").glob("query-*.js")
                 for name in re.findall(r"\$\w+", path.read_text())}
        self.assertGreater(len(rows), 200)
        # That one is newer than the MongoDB that records the cases. scripts/queries.js has it.
        self.assertEqual(rows - named, {"$sigmoid"})

    def test_the_benchmark_jobs_compile_and_agree_with_duktape(self) -> None:
        for name in ("events", "products", "posts", "visits", "orders", "bluesky", "tickets"):
            (self.folder / name).write_text(self.output(sys.executable, ROOT / "bench" / "generate.py", name, "300"))
            self.output(PROGRAM, "import", "--dbpath", "store", "-c", name, name)
        code = """for (const set of ["", "everyday_", "nested_", "unseen_"]) load(`bench/${set}jobs.js`);
                  for (const [name, {input, map, reduce, finalize, scope}] of Object.entries(jobs)) {
                    const [compiled, plain] = ["auto", "duktape"].map(engine => db[input].mapReduce(
                      map, reduce, {out: {inline: 1}, verbose: true, finalize, scope, engine}));
                    assert.eq(compiled.results, plain.results, name);
                    assert.eq(compiled.warnings, undefined, name);
                    for (const {tier, repeatedOnDuktape} of Object.values(compiled.stats.functions))
                      assert.eq([tier, repeatedOnDuktape], ["compiled", 0], name);
                  }
                  Object.keys(jobs).length"""
        ran = self.output(PROGRAM, "--dbpath", self.folder / "store", "--eval", code, cwd=ROOT)
        self.assertGreaterEqual(int(ran), 58)

    def test_locales_follow_node(self) -> None:
        script = ROOT / "tests/clients/locales.js"
        self.assertEqual(self.output(PROGRAM, script), self.output("node", script))

    def test_an_uncaught_error_names_its_place_on_standard_error(self) -> None:
        (self.folder / "bad.js").write_text("print('before');\nconst order = {};\norder.items.length;\n")
        finished = self.attempt([PROGRAM, "bad.js"])
        self.assertEqual((finished.returncode, finished.stdout), (1, b"before\n"))
        self.assertRegex(finished.stderr.decode(), r"bad.js:3:13: .*order.items is undefined")

    def test_an_error_in_an_async_function_is_not_lost(self) -> None:
        (self.folder / "bad.js").write_text("async function main() {\n  await db.c.findOne().name;\n}\nmain();\n")
        self.assertIn("bad.js:2:", self.complaint(PROGRAM, "bad.js"))

    def test_quit_sets_the_status_and_keeps_writes(self) -> None:
        finished = self.attempt([PROGRAM, "--dbpath", "store", "--eval", "db.c.insert({}); quit(3)"])
        self.assertEqual(finished.returncode, 3)
        self.assertEqual(self.evaluate("db.c.count()"), "1")

    def test_an_unknown_flag_is_refused_by_name(self) -> None:
        self.assertIn("--host", self.complaint(PROGRAM, "--host", "elsewhere"))

    def test_an_operand_that_nothing_takes_is_refused_by_name(self) -> None:
        for command in ("check", "serve"):
            self.assertIn("'stray'", self.complaint(PROGRAM, command, "--dbpath", "store", "stray"))

    def test_a_helper_that_fails_is_seen(self) -> None:
        code = "db.c.insertMany([{a: 1}, {a: 1}]); db.c.createIndex({a: 1}, {unique: true}); print('went on')"
        self.assertIn("E11000", self.complaint(PROGRAM, "--eval", code))
        self.assertIn(b"not renamed", self.attempt([PROGRAM, "--eval", "void db.c.renameCollection('d')"]).stderr)

    def test_a_kill_keeps_what_was_acknowledged_and_the_old_output(self) -> None:
        code = """db.c.insertMany([{_id: 1}, {_id: 2}]); db.out.insertOne({_id: 'old'});
                  db.c.mapReduce(d => emit(d._id, 1), () => 0,
                                 {out: 'out', finalize: key => { if (key > 1) { print('ready'); for (;;); } }})"""
        store = self.folder / "store"
        with subprocess.Popen([PROGRAM, "--dbpath", store, "--eval", code], stdout=subprocess.PIPE) as process:
            assert process.stdout
            self.assertEqual(process.stdout.readline(), b"ready\n")
            process.send_signal(signal.SIGKILL)
        self.assertEqual(self.evaluate("print(db.c.count(), db.out.distinct('_id'), db.getCollectionNames())"),
                         "2 old c,out")
