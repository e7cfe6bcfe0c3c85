"""Real kills, a really full disk, and `docfold check`."""
import random
import signal
import subprocess
import time

from harness import PROGRAM, ProgramTest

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
set -e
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
        unshare = ["unshare", "--map-root-user", "--mount"]
        if self.attempt([*unshare, "true"]).returncode != 0:
            self.skipTest("this system does not let a user mount a small file system")
        (self.folder / "filler.js").write_text(FILLER)
        full, inserted, *later = self.output(*unshare, "bash", "-o", "pipefail", "-c", ON_SMALL_DISK).splitlines()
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
        self.assertEqual(self.evaluate("db.c.distinct('_id')"), "[ 1 ]")

    def test_check_creates_nothing(self) -> None:
        self.assertIn("there is no store", self.complaint(PROGRAM, "check", "--dbpath", "store"))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_second_process_is_told_that_the_store_is_open(self) -> None:
        with subprocess.Popen([PROGRAM, "--dbpath", self.folder / "store", "--shell", "--eval", "print('open')"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.environment) as first:
            assert first.stdout
            first.stdout.readline()
            for command in (["--eval", "1"], ["check"], ["check", "--repair"]):
                self.assertIn("already open", self.complaint(PROGRAM, *command, "--dbpath", "store"))
