// What a job promises beyond its result: its errors, its limits, and what becomes of the output.
function fails(action, part) {
  const error = assert.throws(action);
  assert(error.message.includes(part), error.message);
  return error;
}
const sum = (key, values) => Array.sum(values);
const inline = (map, reduce, options) => db.input.mapReduce(map, reduce, {out: {inline: 1}, verbose: true, ...options});

db.input.insertMany([{_id: 1, tags: ["x"]}, {_id: 2, tags: ["x", "y"]}, {_id: 3, tags: "z"}, {_id: 4, tags: 7}]);
db.output.insertOne({_id: "old", value: 1});

for (const engine of ["auto", "duktape"]) {
  for (const threads of [1, 4]) {
    for (const out of ["output", {merge: "output"}, {reduce: "output"}]) {
      const run = (map, reduce, more) => () => db.input.mapReduce(map, reduce, {out, engine, threads, ...more});
      fails(run("function () {\n  this.tags.forEach(tag => emit(tag, 1));\n}", sum),
            'map failed on {_id: 3} at line 2, column 13: this.tags.forEach is not a function (this.tags is the string "z")');
      fails(run(() => emit("k", 1), () => { throw new Error("no"); }), 'reduce failed on');
      fails(run(() => emit("k", 1), sum, {finalize: (key, value) => value.a.b}), "finalize failed on");
      fails(run("function () {\n  emit(1,, 2);\n}", sum), "line 2, column 10");
      fails(run(() => emit([1], 1), sum), "array");
      assert.eq(fails(run(() => { for (;;); }, sum, {maxTimeMS: 20}), "time").code, 50);
      assert.eq(db.output.find().toArray(), [{_id: "old", value: 1}]);
    }
  }
}
fails(() => inline(() => emit(this._id, 1), sum), "arrow");
fails(() => inline(() => emit(1, 1), sum, {sharded2: true}), "sharded2");
fails(() => inline(() => emit(db.getName(), 1), sum), "db");

// The target's indexes are kept, and a violation leaves the old output.
db.output.createIndex({value: 1}, {unique: true});
assert.eq(fails(() => db.input.mapReduce(doc => emit(doc._id, 5), sum, {out: "output"}), "duplicate").code, 11000);
assert.eq(db.output.countDocuments({}), 1);
db.input.mapReduce(doc => emit(doc._id, doc._id), sum, {out: "output"});
assert.eq([db.output.getIndexes().length, db.output.findOne({value: 3})._id], [2, 3]);

// The output may be the input, or left to docfold to name.
db.output.mapReduce(doc => emit(doc._id, doc.value * 2), sum, {out: "output"});
assert.eq(db.output.distinct("value"), [2, 4, 6, 8]);
assert.eq(db.input.mapReduce(() => emit("k", 1), sum).convertToSingleObject(), {k: 4});

// State that lasts between calls puts the job on one heap, in order.
assert.eq(inline(function () { emit(++seen.count, this._id); }, sum, {scope: {seen: {count: 0}}, threads: 4}).results.map(r => r.value), [1, 2, 3, 4]);

// A reducer that cannot take its own output is still right on a group that spills.
db.input.drop();
db.input.insertMany(Array.from({length: 20000}, (_, i) => ({_id: i, price: i % 10, text: i === 15000 ? "x" : 1})));
for (const engine of ["auto", "duktape"]) {
  const options = {engine, threads: 4, memoryLimitMB: 0.05};
  const counted = inline(doc => emit("k", doc), (key, values) => values.length, options);
  assert.eq([counted.results[0].value, counted.counts.reduce], [20000, 1]);
  const total = (key, values) => { let total = 0; for (const value of values) total += value.price; return {total}; };
  assert.eq(inline(doc => emit("k", {price: doc.price}), total, options).results[0].value, {total: 90000});
  // A string that meets `+` stops the folding, and the answer is JavaScript's.
  const joined = inline(doc => emit("k", doc.text), (key, values) => values.reduce((a, b) => a + b), options);
  assert.eq(joined.results[0].value, "15000x" + "1".repeat(4999));
  assert.eq(inline(doc => emit("k", 1), sum, {...options, rereduce: true}).results[0].value, 20000);
  assert.gt(inline(doc => emit(doc._id, 1), sum, options).stats.spilledRuns, 0);
}

// Every reference job is compiled.
load("bench/jobs.js");
for (const [name, job] of Object.entries(jobs)) {
  const {stats} = db.input.mapReduce(job.map, job.reduce, {out: {inline: 1}, query: {_id: -1}, finalize: job.finalize, scope: job.scope, verbose: true});
  assert(tojson(stats).includes("compiled") && !tojson(stats).includes("duktape"), name + tojson(stats));
}

// A job that only looks impure is compiled. One that turns out to be impure gives what one heap would, in order.
for (let i = 0; i < 50; i++) db.hopes.insertOne({_id: i});
for (const [map, staysCompiled] of [
  [d => { const rate = given.rates[d._id % 2], row = {by: {}}; row.by.x = rate.x; emit(0, row.by.x); }, true],
  [d => { if (d._id < 0) print(d); switch (d._id % 2) { case 0: kind = 1; break; default: kind = 2; } emit(0, kind); }, true],
  [d => { const counter = {n: d._id, add() { this.n++; }}; counter.add(); emit(0, counter.n); }, true],
  [d => emit(0, "aba".match(given.pattern).length), true],
  [d => { if (d._id % 20 === 0) last = d._id; emit(0, last); }, false],
  [d => { const rate = given.rates[0]; if (d._id === 30) rate.x = 7; emit(0, rate.x); }, false],
  [d => { const list = given.rates; if (d._id === 30) list.pop(); emit(0, list.length); }, false],
  [d => { const day = given.day; if (d._id === 30) day.setUTCDate(9); emit(0, day.getUTCDate()); }, false],
  [d => { const day = given.day; if (d._id === 30) day.setTime(9); emit(0, day.getTime()); }, false],
  [d => emit(0, given.pattern.test("aba")), false],
  [d => { (function () { if (d._id === 30) this.given = {}; })(); emit(0, "day" in given); }, false],
]) {
  const scope = {given: {rates: [{x: 1}, {x: 2}], day: new Date(0), pattern: /a/g}};
  const run = engine => db.hopes.mapReduce(map, (key, all) => all.join(), {out: {inline: 1}, scope, engine, threads: 4, verbose: true});
  assert.eq(run("duktape").results, run("auto").results, String(map));
  assert.eq(staysCompiled, run("auto").stats.sequentialBecause === undefined, String(map));
}

// A write that the analysis cannot see is caught as it happens, and the job starts again on one heap.
const hidden = d => { const {assign} = Object; assign(given, {n: given.n + 1}); emit(0, given.n); };
for (const out of [{inline: 1}, "caught", {reduce: "caught"}]) {
  const reply = db.hopes.mapReduce(hidden, (key, all) => Math.max(...all), {out, scope: {given: {n: 0}}, threads: 4, verbose: true});
  assert.eq([reply.find()[0].value, reply.stats.threads], [50, 1]);
}

// A map function that calls itself reads the fields of what it is given, and not the document's.
db.trees.insertOne({name: "root", child: {name: "leaf"}});
assert.eq(db.trees.mapReduce(function walk(node) { emit(node.name, 1); if (node.child) walk(node.child); }, sum, {out: {inline: 1}})
  .results.map(row => row._id), ["leaf", "root"]);

// With many keys, emits wait for those of later documents. A call that Duktape repeats still keeps its place.
db.many.insertMany(Array.from({length: 12000}, (_, n) => ({_id: n, text: n % 97 === 0 ? "😀" : `t${n}`})));
for (const reduce of [(key, values) => values.join(), sum]) {
  const map = d => { emit(d._id % 1500, d.text); emit(d._id >> 2, d.text[0] === "t" ? d._id : -1); };
  const [compiled, plain] = ["auto", "duktape"].map(
    engine => db.many.mapReduce(map, reduce, {out: {inline: 1}, verbose: true, threads: 1, engine}));
  assert.gte(compiled.stats.functions.map.repeatedOnDuktape, 124);
  assert.eq([compiled.results, compiled.counts], [plain.results, plain.counts]);
}
