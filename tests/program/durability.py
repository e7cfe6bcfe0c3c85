"""Real kills, a really full disk, `docfold check`, and the stores of other versions."""
import random
import signal
import subprocess
import time

from harness import PROGRAM, ROOT, ProgramTest

# Each round is a transaction, and a job that replaces its output. A line acknowledges a round.
WRITER = """
db.items.createIndex({round: 1});
const session = db.getMongo().startSession(), within = session.getDatabase('test');
for (let round = db.rounds.count(); ; round++) {
  session.withTransaction(() => {
    within.items.insertMany(Array.from({length: 100}, () => ({round, text: hex_md5('' + Math.random()).repeat(9)})));
    within.rounds.insertOne({_id: round});
  });
  db.items.mapReduce(item => emit(item._id, item.text), () => 0, 'output');
  print(round + 1);
}"""

FILLER = """
db.input.insertMany(Array.from({length: 3000}, (_, n) => ({n, text: hex_md5('' + n) + hex_md5('x' + n)})));
const copy = options => db.input.mapReduce(doc => emit(doc.n, doc.text), () => 0, {out: 'output', ...options});
copy();
const cursor = db.output.find().batchSize(2);
cursor.next();
let inserted = 0;
const insert = () => { db.log.insertOne({text: hex_md5('' + inserted).repeat(100)}); inserted++; };
const isFull = error => assert(error.code === 14031 && /No space left/.test(error.message), error.message);
const fill = () => isFull(assert.throws(() => { for (;;) insert(); }));
fill();
for (const action of [insert, copy, () => copy({memoryLimitMB: 0.01})]) isFull(assert.throws(action));
assert.eq([inserted, 3000], [db.log.find().itcount(), db.output.find().itcount()]);
print('full');
for (let waiting = true; waiting; sleep(10)) try { insert(); waiting = false; } catch (error) { isFull(error); }
copy();
assert.eq(2999, cursor.itcount());
fill();
print(inserted);"""

# The store shares 8 MiB with some ballast, in a mount namespace that ends with the test.
ON_SMALL_DISK = """
mkdir disk && mount -t tmpfs -o size=8m tmpfs disk && head -c 4M /dev/zero > disk/ballast
docfold --dbpath disk/store filler.js | while read -r line; do [[ $line = full ]] && rm disk/ballast; echo "$line"; done
docfold --dbpath disk/store --eval 'print(db.log.find().itcount(), assert.throws(() => db.log.insertOne({})).code)'
mount -o remount,size=32m disk
docfold --dbpath disk/store --eval 'db.log.insertOne({}); db.log.count() - 1'
docfold check --dbpath disk/store"""


class Durability(ProgramTest):
    def test_kills_at_random_moments(self) -> None:
        dice = random.Random(1)
        for _ in range(10):
            command = [str(PROGRAM), "--dbpath", "store", "--eval", WRITER]
            with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=self.folder) as process:
                assert process.stdout
                lines = process.stdout.readline()
                time.sleep(dice.random() / 10)
                process.send_signal(signal.SIGKILL)
                acknowledged = int((lines + process.stdout.read()).split()[-1])
            self.output(PROGRAM, "check", "--dbpath", "store")
            counts = self.evaluate("print(db.rounds.count(), db.items.count() / 100, db.output.count() / 100)")
            rounds, items, output = map(float, counts.split())
            self.assertIn(rounds, (acknowledged, acknowledged + 1))
            self.assertEqual(items, rounds)
            self.assertIn(output, (acknowledged, rounds))
            self.assertEqual(list((self.folder / "store" / "staging").iterdir()), [])

    def test_a_full_disk(self) -> None:
        (self.folder / "filler.js").write_text(FILLER)
        full, inserted, *later = self.with_own_mounts(ON_SMALL_DISK).splitlines()
        self.assertEqual([full, *later], ["full", f"{inserted} 14031", inserted, "disk/store is sound"])

    def test_check_and_repair(self) -> None:
        self.evaluate("db.c.insertOne({_id: 1})")
        self.evaluate("db.c.insertOne({_id: 2})")
        self.assertEqual(self.output(PROGRAM, "check", "--dbpath", "store", "--repair"), "store is sound\n")
        for log in (self.folder / "store").glob("*.log"):
            log.unlink()
        self.assertIn("damaged", self.complaint(PROGRAM, "check", "--dbpath", "store"))
        self.assertIn("check --repair", self.complaint(PROGRAM, "--dbpath", "store", "--eval", "1"))
        report = self.output(PROGRAM, "check", "--dbpath", "store", "--repair")
        [kept] = self.folder.glob("store.*")
        self.assertRegex(report, f"lost the last 1 synced commits\n.*{kept.name}")
        self.assertEqual(self.open_to_others("."), [])
        self.assertEqual(self.evaluate("db.c.distinct('_id')"), "[ 1 ]")

    def test_a_store_of_each_released_format(self) -> None:
        archives = sorted((ROOT / "tests/released").glob("*.tar.gz"))
        self.assertTrue(archives)
        for archive in archives:
            with self.subTest(archive.name):
                stem = archive.name.removesuffix(".tar.gz")
                self.output("tar", "--extract", "--no-same-owner", f"--one-top-level={stem}", "--file", archive)
                store = f"{stem}/store"
                self.output(PROGRAM, "backup", "--dbpath", store, f"{stem}/copy")
                for each in (store, f"{stem}/copy"):
                    self.output(PROGRAM, "check", "--dbpath", each)
                    printed = self.output(PROGRAM, "--dbpath", each, archive.with_name(f"{stem}.js"))
                    self.assertEqual(printed, archive.with_name(f"{stem}.out").read_text())
                    self.output(PROGRAM, "check", "--dbpath", each)

    def test_a_format_1_store_gains_columns_from_a_scan_but_not_from_reading(self) -> None:
        self.output("tar", "--extract", "--no-same-owner", "--file", ROOT / "tests/released/format-1.tar.gz")
        self.evaluate("db.large.insertMany(Array.from({length: 20000}, (_, n) => ({_id: n, n: n % 7}))), 0")
        before = self.contents("store")
        for command in (["export", "-c", "large", "-q", "{n: 3}"], ["dump"], ["backup", "copy"], ["check"]):
            self.output(PROGRAM, *command, "--dbpath", "store")
        self.assertEqual(self.contents("store"), before)

        def has_columns() -> bool:
            return any(b"\x12columns\0" in (content or b"") for content in self.contents("store").values())

        self.assertFalse(has_columns())
        self.assertEqual(self.evaluate("db.large.countDocuments({n: 3})"), "2857")
        self.assertTrue(has_columns())
        self.assertEqual(self.evaluate("db.large.countDocuments({n: 3})"), "2857")
        self.output(PROGRAM, "check", "--dbpath", "store")

    def test_a_table_that_is_too_new_is_not_damage(self) -> None:
        self.output(PROGRAM, "import", "--dbpath", "store", "-c", "c", stdin=b'{"text": "%b"}\n' % (b"x" * 99) * 9999)
        table = max((self.folder / "store").glob("*.sst"))
        content = bytearray(table.read_bytes())
        self.assertEqual(content[-12], 5, "the format that tables are written in")
        for newer in (6, 7, 99):
            content[-12] = newer
            table.write_bytes(content)
            before = self.contents(".")
            for command in (["--eval", "1"], ["check"], ["check", "--repair"], ["dump"]):
                complaint = self.complaint(PROGRAM, *command, "--dbpath", "store")
                self.assertIn(f"has table format {newer}", complaint)
                self.assertNotIn("damage", complaint)
            self.assertEqual(self.contents("."), before)

    def test_check_creates_nothing(self) -> None:
        self.assertIn("there is no store", self.complaint(PROGRAM, "check", "--dbpath", "store"))
        self.assertEqual(list(self.folder.iterdir()), [])
