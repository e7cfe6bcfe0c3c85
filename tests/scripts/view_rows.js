// Views as CouchDB's users know them. tests/view_rows_test.cpp holds their rows against a model.
const rows = (view, options) => view.rows(options).toArray().map(({key, value}) => [key, value]);
const refused = (action, text) => {
  const error = assert.throws(action, [], String(action));
  assert(error.message.includes(text), `${error.message} lacks ${text}`);
};

// Named reducers, on single values too, in whatever way a job runs.
function reduced(name, values, options) {
  db.given.drop();
  db.given.insertMany(values.map(value => ({value})));
  return db.given.mapReduce(d => emit(0, d.value), name, {out: {inline: 1}, ...options}).results[0].value;
}
const statsOf = (sum, count, min, max, sumsqr) => ({sum, count, min, max, sumsqr});
for (const options of [{}, {engine: "duktape"}, {rereduce: true}, {threads: 3, memoryLimitMB: 0.0001}]) {
  for (const [name, values, expected] of [
    ["_count", ["a"], 1], ["_count", Array(2500).fill(7), 2500],
    ["_sum", [0.1, 0.2, NumberInt(3)], 0.1 + 0.2 + 3], ["_sum", [1, [2, 3], 4, [0, 0, 5]], [7, 3, 5]],
    ["_sum", [{a: 1, b: {c: [1]}}, {b: {c: 2}, d: 3}], {a: 1, b: {c: [3]}, d: 3}],
    ["_sum", [NumberLong("9007199254740993"), NumberLong(2)], NumberLong("9007199254740995")],
    ["_sum", [NumberDecimal("0.10"), NumberDecimal("0.20")], NumberDecimal("0.30")],
    ["_stats", [3], statsOf(3, 1, 3, 3, 9)], ["_stats", [NumberLong(3), -1, statsOf(10, 2, 4, 6, 52)], statsOf(12, 4, -1, 6, 62)],
    ["_stats", [[1, 2], [3, 4]], [statsOf(4, 2, 1, 3, 10), statsOf(6, 2, 2, 4, 20)]],
  ]) assert.eq(tojson(reduced(name, values, options)), tojson(expected), name);
  for (const values of [[1, "2"], [null], [1, {a: 1}]]) refused(() => reduced("_sum", values, options), "_sum failed on key 0");
  for (const values of [[1, true], [[1], [1, 2]]]) refused(() => reduced("_stats", values, options), "_stats failed on key 0");
}
refused(() => reduced("_approx_count_distinct", [1, 2]), "_approx_count_distinct is not supported");
for (let run = 0; run < 3; run++) db.given.mapReduce(d => emit(0, d), "_count", {out: {reduce: "counted"}});
assert.eq(db.counted.findOne().value, 6);

// CouchDB's third parameter is refused, unless it is only a local variable.
const couchCount = function (keys, values, rereduce) { return rereduce ? Array.sum(values) : keys.length; };
refused(() => reduced(couchCount, [1]), "createDesignViews");
refused(() => db.createMapReduceView("wrong", "given", d => emit(1, 1), couchCount), "createDesignViews");
assert.eq(reduced(function (key, values, i) { for (i = 0; i < values.length;) i++; return i; }, [1, 1]), 2);
assert.eq(reduced((key, values, start = 5) => start + values.length, [1, 1]), 7);

// A view with no reducer is an index. A job still needs its value.
db.people.insertMany([{_id: 1, name: ["Lee", "Bo"], age: 30}, {_id: 2, name: ["Lee", "Al"], age: 5, parent: 1}, {_id: 3, name: "Cher"}]);
for (const engine of ["auto", "duktape"]) {
  db.createMapReduceView("names", "people", person => emit(person.name), null, {engine, replace: true});
  assert.eq(db.names.rows({startKey: ["Lee"], endKey: undefined}).next(), {key: ["Lee", "Al"], id: 2, value: null});
  refused(() => db.people.mapReduce(person => emit(1), "_count", {engine}), "emit takes 2");
}
assert.eq(db.names.find({_id: "Lee"}).sort({_id: -1}).limit(1).toArray(), [{_id: ["Lee", "Bo"], count: 1}]);
assert.eq([db.names.count({_id: "Bo"}), db.names.findOne({_id: "Bo"})._id, db.names.count({_id: ["Lee", "Bo"]})], [1, ["Lee", "Bo"], 1]);
for (const [options, text] of [
  [{groupLevel: 1}, "no reducer"], [{reduce: true}, "no reducer"], [{startkey: 1}, "'startkey'"], [{key: 1, keys: []}, "either"],
  [{startKey: 2, endKey: 1}, "swap"], [{startKey: 1, endKey: 2, descending: true}, "swap"], [{limit: -1}, "limit"],
]) refused(() => db.names.rows(options), text);
refused(() => db.people.rows(), "not a map-reduce view");

// Creating it again does nothing, and a replacement that fails leaves it as it was.
const age = person => emit(person._id, person.age ?? 0);
db.createMapReduceView("ages", "people", age, "_sum", {threads: 1, engine: "auto"});
db.ages.createIndex({value: -1});
db.createMapReduceView("ages", "people", String(age), "_sum", {engine: "auto", threads: 1, query: undefined});
refused(() => db.createMapReduceView("ages", "people", age, "_stats"), "replace: true");
refused(() => db.createMapReduceView("people", "given", age, "_sum", {replace: true}), "already exists");
refused(() => db.createMapReduceView("ages", "people", person => emit(person.a.b, 1), "_sum", {replace: true}), "map failed");
refused(() => db.createMapReduceView("ages", "ages", age, "_sum", {replace: true}), "itself");
refused(() => db.ages.rows({includeDocs: true}), "reduce: false");

// Its indexes follow it through changes and replacements.
function oldest() {
  const query = () => db.ages.find().sort({value: -1}).limit(1);
  assert.eq(query().explain("executionStats").executionStats.totalDocsExamined, 1);
  return query().next()._id;
}
assert.eq(oldest(), 1);
db.people.updateOne({_id: 2}, {$set: {age: 50}});
assert.eq(oldest(), 2);
db.createMapReduceView("ages", "people", person => emit(person._id, -(person.age ?? 0)), "_sum", {replace: true});
assert.eq(oldest(), 3);
db.people.updateOne({_id: 3}, {$set: {_extra: 1, age: 99}});
assert.eq(oldest(), 1);
db.ages.dropIndexes();
assert.eq(db.ages.getIndexes().length, 1);

// A watcher learns which keys have changed, or that any may have.
const heard = stream => {
  const events = [];
  for (let event; (event = stream.tryNext());) events.push([event.operationType, event.documentKey?._id, event.fullDocument?.value].join());
  return events;
};
db.createMapReduceView("decades", "people", person => emit(Math.floor(person.age / 10), 1), "_count");
const stream = db.decades.watch();
db.people.insertOne({_id: 4, age: 31});
assert.eq(db.decades.count(), 3);
db.people.deleteOne({_id: 3});
db.people.updateOne({_id: 2}, {$set: {unread: true}});
assert.eq(heard(stream), ["replace,3,2", "delete,9,"]);
assert.eq(heard(db.decades.watch([], {resumeAfter: stream.getResumeToken()})), ["rewrite,,"]);
db.createMapReduceView("decades", "people", person => emit(0, 1), "_count", {replace: true});
assert.eq(heard(stream), ["rewrite,,"]);
db.people.deleteOne({_id: 4});
assert.eq(heard(stream), ["replace,0,2"]);
db.decades.drop();
assert.eq([stream.next().operationType, stream.next().operationType], ["drop", "invalidate"]);

// A design document's reducers get CouchDB's arguments and helpers.
const byName = "function (doc) { log(doc); if (isArray(doc.name)) emit(doc.name, doc.age); }";
const design = {_id: "_design/app", language: "javascript", views: {
  total: {map: byName, reduce: "function (keys, values, rereduce) { return rereduce === false ? sum(values) : -1; }"},
  listed: {map: byName, reduce: "function (keys, values) { return toJSON([keys, values]); };"},
  parents: {map: "function (doc) { if (doc.parent) emit(doc._id, {_id: doc.parent}); }"}}};
for (let run = 0; run < 2; run++) assert.eq(db.createDesignViews("people", design).views, ["total", "listed", "parents"]);
assert.eq(rows(db.total, {groupLevel: 1}), [[["Lee"], 80]]);
assert.eq(rows(db.listed, {limit: 1}), [[["Lee", "Al"], '[[[["Lee","Al"],2]],[50]]']]);
assert.eq(rows(db.listed, {groupLevel: 0}), [[null, '[[[["Lee","Al"],2],[["Lee","Bo"],1]],[50,30]]']]);
assert.eq(db.parents.rows({includeDocs: true}).next().doc._id, 1);
refused(() => db.createDesignViews("people", {...design, filters: {}}), "'filters'");
refused(() => db.createDesignViews("people", {views: {good: {map: byName}, bad: {map: "function (doc) { emit(doc.a.b); }"}}}), "views.bad");
assert.eq(db.good.exists(), null);
