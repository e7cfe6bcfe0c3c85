"""The REPL, through a pseudo-terminal."""
import os
import pty
import re
import select
import signal
import stat

from harness import PROGRAM, ProgramTest

PROMPT = r"\n> $"
PATIENCE_SECONDS = 30


class Repl(ProgramTest):
    def start(self, *words: str, until: str = PROMPT, **environment: str) -> None:
        self.environment.pop("NO_COLOR", None)
        self.environment.pop("XDG_STATE_HOME", None)
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.execve(PROGRAM, ["docfold", *words], {**self.environment, "TERM": "xterm", **environment})
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(os.waitpid, self.process, 0)
        self.addCleanup(os.kill, self.process, signal.SIGKILL)
        self.banner = self.type("", until)

    def type(self, keys: str, until: str = PROMPT) -> str:
        """Returns what the screen then shows, without control sequences. They stay in `raw`."""
        os.write(self.terminal, keys.encode())
        self.raw = b""
        while True:
            shown = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", self.raw.decode(errors="replace"))
            if re.search(until, shown):
                return shown
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE_SECONDS)[0], f"stuck at {shown!r}")
            self.raw += os.read(self.terminal, 65536)

    def test_it_keeps_state_and_takes_utf8(self) -> None:
        self.start()
        self.assertIn("memory", self.banner)
        self.type("const word = 'größe😀'\n")
        self.assertIn("\nGRÖSSE😀\n", self.type("word.toUpperCase()\n"))
        self.assertIn("not defined", self.type("nothing\n"))
        self.type("use shop\n")
        self.type("db.orders.insertOne({})\n")
        self.assertIn("\norders\n", self.type("show collections\n"))

    def test_continuation_and_pasted_chains(self) -> None:
        self.start()
        self.type("function twice(n) {\n", r"\.\.\. $")
        self.type("return 2 * n }\n")
        self.assertNotIn("Error", self.type("[3, 1, 20]\n  .map(twice)\n  .join('-')\n", r"6-2-40\n> $"))

    def test_a_line_that_starts_with_a_dot_continues_the_last(self) -> None:
        self.start()
        self.type("db.c.insertMany([{_id: 1}, {_id: 2}])\n")
        self.assertIn("\n2\n", self.type(".insertedIds.length\n"))
        self.assertEqual(self.type("db.c.find()\n").count('"_id"'), 2)
        self.type(".sort({_id: -1})\n")
        self.assertIn('\n{ "_id" : 2 }\n> ', self.type(".limit(1)\n"))
        self.type("const ids = db.c.aggregate([])\n")
        self.type("  .map(document => document._id);\n")
        self.assertIn("\n1,2\n", self.type("ids.join()\n"))

    def test_a_terminal_hears_of_a_new_store_and_of_the_columns(self) -> None:
        self.start("--dbpath", str(self.folder / "new"))
        self.assertIn("Created a new store", self.banner)
        (self.folder / "in.csv").write_text("zip,price\n01234,2.5\n")
        self.start("import", "--dbpath", str(self.folder / "other"), str(self.folder / "in.csv"),
                   until="double +price\n")
        self.assertRegex(self.banner, "text +zip")

    def test_completion(self) -> None:
        self.start()
        self.type("db.orders.insertOne({customer: 'Ada'})\n")
        self.assertIn("\n1\n", self.type("db.ord\t.countDoc\t({cust\t: 'Ada'})\n"))

    def test_paging(self) -> None:
        self.start()
        self.type("for (let i = 0; i < 25; i++) db.c.insertOne({_id: i})\n")
        first = self.type("db.c.find()\n")
        self.assertEqual((first.count('"_id"'), 'Type "it" for more' in first), (20, True))
        self.assertEqual(self.type("it\n").count('"_id"'), 5)

    def test_ctrl_c_stops_a_loop_or_a_job(self) -> None:
        self.start()
        self.type("db.c.insertOne({})\n")
        endless = "{ print(6 * 7); for (;;) try { for (;;); } catch (e) {} }"
        for code in (endless, f"db.c.mapReduce(() => {endless}, () => 0, 'out')"):
            self.type(code + "\n", r"\n42\n")
            self.assertIn("interrupted", self.type("\x03").lower())
        self.type("half typed", "typed$")
        self.type("\x03")
        self.assertIn("\n1\n", self.type("db.c.count()\n"))

    def test_a_long_job_shows_its_progress(self) -> None:
        self.start()
        self.type("db.c.insertMany(Array.from({length: 50000}, () => ({}))), 0\n")
        slow = "() => { for (const end = Date.now() + 2; Date.now() < end;); }"
        self.assertIn("documents/s", self.type(f"db.c.mapReduce({slow}, () => 0, 'out')\n", r"mapping \[.*s left"))

    def test_history_is_private_and_lasts(self) -> None:
        self.start()
        self.type("40 + 2\n")
        self.type("1\n")
        (history,) = (path for path in self.folder.rglob("*") if path.is_file())
        self.assertEqual(stat.S_IMODE(history.stat().st_mode), 0o600)
        self.start()
        self.assertIn("\n42\n", self.type("\x10\x10\n"))

    def test_colour_honours_no_color(self) -> None:
        for refusal, coloured in (("", True), ("1", False)):
            self.start(NO_COLOR=refusal)
            self.type("({a: 'text', b: 1})\n")
            self.assertEqual(bool(re.search(rb"\x1b\[3\dm", self.raw)), coloured)

    def test_tables_align_wide_characters(self) -> None:
        code = "db.c.insertMany([{_id: '東京', value: 1}, {_id: 'Oslo', value: 20}]); db.c.find().table()"
        self.assertEqual(self.evaluate(code).splitlines()[2:], ["Oslo     20", "東京      1"])

    def test_a_warning_is_shown_once_however_the_result_is(self) -> None:
        self.start()
        self.type("db.c.insertOne({total: 1})\n")
        for ending in ("", ".table()"):
            shown = self.type(f"db.c.mapReduce(d => emit(d.totl, 1), '_sum', {{out: {{inline: 1}}}}){ending}\n")
            self.assertEqual(shown.count("the nearest path is 'total'"), 1, shown)
