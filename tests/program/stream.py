"""`docfold stream`, with a shuffle done here."""
import random

from harness import PROGRAM, ProgramTest

DATA = """
const keys = [1, NumberLong(1), NumberDecimal('1.0'), 'a\\tb\\n', null, undefined, {x: 1, y: 'é'}, new Date(5), MinKey];
const values = [0.1, NumberLong(5), NumberDecimal('2.50'), -0, NaN, ObjectId(), [new Date(-1e14)], BinData(0, 'AQI=')];
for (let i = 0; i < 300; i++) db.c.insertOne({_id: 299 - i, key: keys[i % 9], value: values[i % 8]});
db.c.insertOne({_id: 'single', key: 'alone'});"""

JOB = """
const scope = {label: 'all'}, query = {_id: {$ne: 7}};
const map = doc => { emit(doc.key, doc.value); if (doc._id % 2) emit(doc.key, doc._id); };
function reduce(key, values) { return values; }
var finalize = (key, value) => ({[label]: value});"""


class Stream(ProgramTest):
    def half(self, name: str, lines: list[str]) -> list[str]:
        return self.output(PROGRAM, "stream", name, "job.js", stdin="".join(lines).encode()).splitlines(keepends=True)

    def export(self, collection: str) -> list[str]:
        return self.output(PROGRAM, "export", "--dbpath", "store", "-c", collection).splitlines(keepends=True)

    def test_any_shuffle_gives_the_embedded_result(self) -> None:
        (self.folder / "job.js").write_text(JOB)
        self.evaluate(DATA + JOB + "db.c.mapReduce(map, reduce, {finalize, scope, query, out: 'embedded'})")
        documents = self.export("c")
        emits = self.half("map", documents[::2]) + self.half("map", documents[1::2])
        random.Random(1).shuffle(emits)
        emits.sort(key=lambda line: line.split("\t")[0])
        for part in range(3):
            results = self.half("reduce", [line for line in emits if int(line.split("\t")[0], 16) % 3 == part])
            self.output(PROGRAM, "import", "--dbpath", "store", "-c", "streamed", stdin="".join(results).encode())
        self.assertEqual(len(self.export("embedded")), 7)
        self.assertEqual(self.export("streamed"), self.export("embedded"))

    def test_keys_that_span_batches_and_spills(self) -> None:
        (self.folder / "job.js").write_text("""
            var map = d => emit(d._id % 3, [d._id, 'x'.repeat(999)]), memoryLimitMB = 1;
            var reduce = (key, all) => all.every(([id], i) => id === 3 * i + key) && all.length;""")
        results = self.half("reduce", sorted(self.half("map", [f'{{"_id": {id}}}\n' for id in range(9000)])))
        self.assertEqual(results, [f'{{"_id":{key}.0,"value":3000.0}}\n' for key in range(3)])

    def test_faults_are_named(self) -> None:
        (self.folder / "job.js").write_text("var map = doc => emit(doc.a.b, 1), reduce = () => 0;")
        emits = "".join(self.half("map", ['{"a": {"b": 2}} {"a": {"b": 1}}'])).encode()
        for half, stdin, complaint in (
            ("map", b'\n{"_id": 3}', r"line 2.*map failed on \{_id: 3\}"),
            ("reduce", emits, "line 2.*not sorted"),
            ("reduce", b'{"a": 1}', "not a line from docfold stream map"),
            ("shuffle", b"", "map or reduce"),
        ):
            self.assertRegex(self.complaint(PROGRAM, "stream", half, "job.js", stdin=stdin), complaint)
        (self.folder / "job.js").write_text("var map = doc => 0, reduce = () => 0, limit = 5;")
        self.assertIn("limit", self.complaint(PROGRAM, "stream", "map", "job.js"))
