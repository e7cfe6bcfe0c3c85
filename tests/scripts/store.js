// Plans, transactions, pipelines and refusals, as a script sees them.
const code = action => assert.throws(action).code;
const examined = cursor => cursor.explain("executionStats").executionStats.totalDocsExamined;

db.items.insertMany(Array.from({length: 3000}, (_, i) => ({_id: i, n: i % 100, tags: [i % 3, i % 7]})));
assert.eq(examined(db.items.find({n: 5})), 3000);
db.items.createIndex({n: 1});
assert.eq([examined(db.items.find({n: 5})), examined(db.items.find().sort({n: 1}).limit(2)), examined(db.items.find({_id: {$lt: 4}}))], [30, 2, 4]);
assert.eq(db.items.mapReduce(doc => emit(0, doc._id), (key, ids) => ids.slice(0, 3), {query: {n: {$in: [7, 2]}}, out: {inline: 1}}).results[0].value, [2, 7, 102]);
assert.eq([db.items.countDocuments({$expr: {$gt: ["$n", 98]}}), db.items.find({$where: "this.n === this._id"}).count()], [30, 100]);

assert.eq([db.items.find({n: 5}).sort({_id: -1})[1]._id, db.items.find({n: -1})[0]], [2805, undefined]);

assert.eq(db.items.dataSize(), 3000 * Object.bsonsize(db.items.findOne()));

// A refused write changes nothing, even when only its last document is at fault.
db.items.updateOne({_id: 2999}, {$set: {n: "text"}});
assert.eq(code(() => db.items.updateMany({}, {$inc: {n: 1}})), 14);
assert.eq(db.items.findOne({_id: 0}).n, 0);
assert.eq(code(() => db.items.updateOne({_id: 0}, {$set: {_id: 1}})), 66);
assert.eq([2, "tag", "majority"].map(w => db.runCommand({insert: "replicated", documents: [{}], writeConcern: {w}}).ok), [0, 0, 1]);
assert.eq(db.replicated.count(), 1);
assert.eq(code(() => db.items.updateOne({_id: 0}, {$set: {a: 1}, $inc: {a: 1}})), 40);
assert.eq(code(() => db.items.find({n: {$near2: 1}}).toArray()), 2);
assert.eq(code(() => db.items.aggregate([{$nonsense: {}}])), 40324);
assert.throws(() => db.items.insertOne({text: "x".repeat(17 << 20)}));
assert.eq(db.items.countDocuments({}), 3000);

db.items.updateOne({_id: 1}, [{$set: {n: {$add: ["$n", {$size: "$tags"}]}}}]);
assert.eq(db.items.findOne({_id: 1}).n, 3);

const session = db.getMongo().startSession();
const inside = session.getDatabase(db.getName());
for (const commits of [false, true]) {
  session.startTransaction();
  inside.items.deleteOne({_id: 0});
  inside.log.insertOne({_id: "deleted"});
  assert.eq([inside.items.countDocuments({n: 0}), db.items.countDocuments({n: 0})], [29, 30]);
  commits ? session.commitTransaction() : session.abortTransaction();
  assert.eq([db.items.countDocuments({n: 0}), db.log.countDocuments({})], commits ? [29, 1] : [30, 0]);
}

// A sort on _id alone takes an array whole, where any other field would give its least item.
db.lists.insertMany([{key: [0]}, {key: "a"}, {key: 5}]);
assert.eq(db.lists.aggregate([{$group: {_id: "$key"}}, {$sort: {_id: 1}}]).toArray(), [{_id: 5}, {_id: "a"}, {_id: [0]}]);

const [facets] = db.items.aggregate([{$facet: {
  top: [{$unwind: "$tags"}, {$sortByCount: "$tags"}, {$limit: 1}],
  sampled: [{$sample: {size: 5}}, {$count: "n"}],
}}]).toArray();
assert.eq(facets, {top: [{_id: 1, count: 1429}], sampled: [{n: 5}]});
db.lists.aggregate([{$group: {_id: "deleted", lists: {$sum: 1}}}, {$merge: "log"}]);
assert.eq(db.log.findOne(), {_id: "deleted", lists: 3});

db.big.insertMany([{n: NumberInt(2147483647)}, {n: NumberInt(1)}]);
assert.eq(tojson(db.big.aggregate([{$group: {_id: 0, n: {$sum: "$n"}}}]).next().n), 'NumberLong("2147483648")');

// Enough documents for count and distinct to scan on every core. Of equal values, distinct gives the earliest.
db.many.insertMany(Array.from({length: 20000}, (_, n) => ({_id: n, digit: n < 10 ? NumberLong(n) : n % 10})));
assert.eq(db.many.count({digit: {$gt: 6}}), 6000);
assert.eq(tojson(db.many.distinct("digit", {digit: {$lt: 2}})), tojson([NumberLong(0), NumberLong(1)]));

// A wide range of an index is left for a scan, or read ahead, and a large input is sorted on every core. None of it shows.
const scattered = Array.from({length: 12000}, (_, n) => ({_id: n, rank: n * 7919 % 3001}));
const byRank = scattered.slice().sort((a, b) => b.rank - a.rank), ids = list => list.map(document => document._id);
const wide = {rank: {$gte: 500}}, isWide = document => document.rank >= 500;
db.ranked.insertMany(scattered);
for (const indexed of [false, true]) {
  if (indexed) db.ranked.createIndex({rank: 1});
  const inputOrder = options => db.ranked.mapReduce(d => emit(0, d._id), (key, all) => all, {out: {inline: 1}, ...options}).results[0].value;
  assert.eq(ids(db.ranked.find(wide).sort({rank: -1})), ids(byRank.filter(isWide)));
  assert.eq(inputOrder({query: wide}), ids(scattered.filter(isWide)));
  assert.eq(inputOrder({sort: {rank: -1}, threads: 4, memoryLimitMB: 0.1}), ids(byRank));
  assert.eq(inputOrder({sort: {rank: -1}, limit: 5000}), ids(byRank.slice(0, 5000)));
  assert.eq(db.ranked.updateMany(wide, {$set: {indexed}}).modifiedCount, scattered.filter(isWide).length);
}
const countsBy = query => db.runCommand({explain: {count: "ranked", query}}).queryPlanner.winningPlan.stage;
assert.eq([countsBy(wide), countsBy({rank: {$lt: 50}})], ["COLLSCAN", "FETCH"]);

// $$NOW has one value in an operation, however long that takes and however often its parts are compiled.
const nowOf = {$project: {_id: 0, now: "$$NOW"}};
const times = (collection, path) => collection.aggregate([{$group: {_id: path}}]).itcount();
db.many.aggregate([{$limit: 3000}, {$set: {outer: "$$NOW"}}, {$out: "timed"}]);
db.many.aggregate([
  {$limit: 3000},
  {$lookup: {from: "log", let: {given: "$$NOW"}, pipeline: [{$facet: {inner: [nowOf]}}, {$set: {given: "$$given"}}], as: "found"}},
  {$unwind: "$found"},
  {$project: {seen: ["$$NOW", "$found.given", {$arrayElemAt: ["$found.inner.now", 0]}]}},
  {$merge: {into: "timed", let: {at: "$$NOW", seen: "$seen"}, whenMatched: [{$set: {seen: {$concatArrays: ["$$seen", ["$$at", "$$NOW"]]}}}]}},
]);
assert.eq([db.timed.findOne().seen.length, db.timed.distinct("seen").length], [5, 1]);
db.timed.bulkWrite([0, 1].map(half => ({updateMany: {filter: {_id: {$mod: [2, half]}}, update: [{$set: {outer: "$$NOW"}}]}})));
assert.eq(times(db.timed, "$outer"), 1);
const slowToCompile = Array.from({length: 20000}, () => ({$eq: ["$$NOW", "$$NOW"]}));
assert.eq(db.log.count({$expr: {$and: slowToCompile}}), 1);

// A duplicate says which key it is, by every way of writing.
db.keyed.createIndex({"a.b": 1, c: -1}, {unique: true, background: true, dropDups: true});
db.keyed.insertMany([{_id: 1, a: {b: [1, 2]}, same: 0}, {_id: 2, a: {b: 3}, same: 0}]);
const keyOf = error => [error.keyPattern, error.keyValue];
for (const write of [
  () => db.keyed.insertOne({a: {b: [0, 2]}}),
  () => db.keyed.updateMany({_id: 2}, {$set: {"a.b": 2}}),
  () => db.keyed.findOneAndUpdate({_id: 2}, {$set: {"a.b": 2}}),
  () => db.keyed.aggregate([{$set: {a: {b: 2}}}, {$out: "keyed"}]),
]) assert.eq(keyOf(assert.throws(write)), [{"a.b": 1, c: -1}, {"a.b": 2, c: null}], String(write));
assert.eq(keyOf(db.keyed.insert({_id: 1}).getWriteError()), [{_id: 1}, {_id: 1}]);
assert.eq(keyOf(assert.throws(() => db.keyed.insertMany([{_id: 2}])).writeErrors[0]), [{_id: 1}, {_id: 2}]);
assert.eq(keyOf(assert.throws(() => db.keyed.createIndex({same: 1}, {unique: true}))), [{same: 1}, {same: 0}]);

// A helper throws when its command fails, and refuses by name what it does not use.
const klingon = {collation: {locale: "klingon"}}, replicated = {writeConcern: {w: 2}}, change = {$set: {changed: true}};
const job = [row => emit(0, 1), (key, ones) => ones.length];
for (const [text, ...actions] of [
  ["already exists", () => db.createCollection("keyed"), () => db.keyed.ensureIndex({"a.b": 1, c: -1})],
  ["index not found", () => db.keyed.dropIndex("absent"), () => db.keyed.dropIndexes("absent")],
  ["not supported", () => db.createCollection("small", {capped: true})],
  ["collation", () => db.keyed.insertOne({}, klingon), () => db.keyed.drop(klingon)],
  ["klingon",
   () => db.keyed.find().collation(klingon.collation).count(), () => db.keyed.find().collation(klingon.collation).size(),
   () => db.keyed.find().collation(klingon.collation).explain(), () => db.keyed.findOne({}, {}, klingon),
   () => db.keyed.find({}, {}, klingon).next(), () => db.keyed.explain().count({}, klingon),
   () => db.keyed.explain().distinct("a", {}, klingon), () => db.keyed.explain().aggregate([], klingon),
   () => db.keyed.deleteMany({}, klingon)],
  ["replication",
   () => db.keyed.insertOne({}, replicated), () => db.keyed.insert({}, {w: 2}), () => db.keyed.deleteMany({}, replicated),
   () => db.keyed.update({}, change, replicated), () => db.keyed.bulkWrite([{deleteOne: {filter: {}}}], replicated),
   () => db.keyed.drop(replicated), () => db.dropDatabase({w: 2}), () => session.startTransaction(replicated), () => db.getLastError(2),
   () => { const bulk = db.keyed.initializeOrderedBulkOp(); bulk.insert({}); bulk.execute({w: 2}); }],
  ["'upsret'", () => db.keyed.bulkWrite([{updateOne: {filter: {}, update: change, upsret: true}}])],
  ["one operation", () => db.keyed.bulkWrite([{insertOne: {document: {}}, deleteOne: {filter: {}}}])],
  ["'snapshot'", () => db.getMongo().startSession({snapshot: true})],
  ["must be an object",
   () => db.keyed.updateOne({}, change, true), () => db.keyed.count({}, 5), () => db.keyed.findOne({}, {}, 4),
   () => db.keyed.mapReduce(...job, "out", value => value)],
  ["does not support argument",
   () => db.keyed.find().sort({a: 1}, -1), () => db.keyed.findOne({}, {}, {}, "local"), () => db.keyed.createIndex({z: 1}, {}, 1, 2),
   () => db.keyed.insertOne({}, {}, {}), () => db.getCollectionNames("k"), () => db.keyed.find().toArray(5)],
  ["multi", () => db.keyed.update({}, change, {}, true)],
  ["verbosity", () => db.keyed.find().explain("everything")],
  ["inline results", () => db.keyed.mapReduce(...job, {out: {inline: 1}}).find({_id: 1})],
  ["needs a filter",
   () => db.keyed.deleteMany(null), () => db.keyed.remove(null), () => db.keyed.updateMany(null, change),
   () => db.keyed.update(null, change), () => db.keyed.findOneAndDelete(), () => db.keyed.findOneAndUpdate(undefined, change)],
]) {
  for (const action of actions) assert(assert.throws(action, [], String(action)).message.includes(text), String(action));
}
assert.throws(() => db.keyed.deleteMany({absent: undefined}));
assert.eq([db.keyed.count(), db.keyed.count({changed: true}), db.keyed.getIndexes().length], [2, 0, 2]);

assert.eq(db.items.findOne({}, {_id: 1}, {sort: {_id: -1}, skip: 1}), {_id: 2998});
assert.eq(db.items.find({}, {_id: 1}, {sort: {_id: -1}, limit: 2}).toArray(), [{_id: 2999}, {_id: 2998}]);
assert.eq([db.items.find({}, {}, 5, 1, 2).objsLeftInBatch(), db.items.find().batchSize(3).clone().objsLeftInBatch()], [2, 3]);
assert.eq([db.items.stats(1024).size, db.stats({scale: 1024}).dataSize], [db.items.dataSize() >> 10, db.stats().dataSize >> 10]);
assert.eq(["items", "log"].map(db.getCollection, db).join(), "test.items,test.log");

session.withTransaction(() => inside.keyed.insertOne({_id: 3}), {readConcern: {level: "snapshot"}, writeConcern: {w: "majority"}});
session.commitTransaction();
assert.eq(db.keyed.count(), 3);
