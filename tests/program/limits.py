"""Input past a stated limit is refused by name, within caps on memory and processor time."""
from harness import PROGRAM, ProgramTest

MIB = 1 << 20
CAPPED = ("prlimit", f"--data={700 * MIB}", "--cpu=10", PROGRAM)
JOB = "db.c.insertMany([{}, {}]); db.c.mapReduce(%s, (key, values) => 0, {out: {inline: 1}})"


class Limits(ProgramTest):
    def test_in_scripts(self) -> None:
        for code, limit in {
            "db.c.insertOne({text: 'x'.repeat(1 << 24)})": "16 MiB",
            "db.c.insertOne({}); db.c.updateOne({}, {$set: {['a' + '.a'.repeat(180)]: 1}})": "180",
            "db.c.insertOne({a: []}); db.c.updateOne({}, {$set: {'a.2000000000': 1}})": "1500000",
            "for (var a = {}, i = 0; i < 1e5; i++) a = {a}; db.c.insertOne(a)": "180",
            "db.c.insertOne({}); db.c.aggregate({$project: {a: {$range: [0, 2e9]}}}).toArray()": "MiB",
            "db.c.aggregate(Array(1001).fill({$skip: 0}))": "1000",
            "db['c'.repeat(300)].insertOne({})": "255",
            "db.getSiblingDB('d'.repeat(64)).c.insertOne({})": "63",
            "for (let i = 0; i < 64; i++) db._run({createIndexes: 'c', indexes: [{key: {[i]: 1}}]})": "64",
            JOB % "doc => emit(doc._id, 'x'.repeat(9 << 20))": "16 MiB",
            JOB % "'emit(1, 1);' + ' '.repeat(1 << 24)": "16 MiB",
            JOB % "'emit(1, ' + '('.repeat(1e6)": "deep",
            JOB % "'emit(1, 1' + '+1'.repeat(1e6) + ')'": "deep",
        }.items():
            with self.subTest(code):
                self.assertIn(limit, self.complaint(*CAPPED, "--eval", code))

    def test_in_files(self) -> None:
        for kind, content, limit in (
            ("json", b'{"a": "' + b"x" * 17 * MIB + b'"}', "16 MiB"),
            ("json", b'{"a": "' + b"x" * 200 * MIB, "64 MiB"),
            ("json", b'{"a":' * MIB + b"1" + b"}" * MIB, "180"),
            ("csv", b'a\n"' + b"x" * 200 * MIB, "64 MiB"),
            ("csv", b"a" + b".a" * 10_000 + b"\n1\n", "180"),
            ("bson", b"\xff\xff\xff\x7f" + bytes(MIB), "16 MiB"),
        ):
            with self.subTest(kind=kind, start=content[:12], size=len(content)):
                flags = ["--type", kind, *(["--headerline"] if kind == "csv" else [])]
                complaint = self.complaint(*CAPPED, "import", "--dbpath", "s", "-c", "c", *flags, stdin=content)
                self.assertIn(limit, complaint)
