// What a view takes and refuses. tests/view_test.cpp holds its contents against fresh jobs.
const count = (key, ones) => ones.length;
const contents = view => view.find().toArray().map(row => `${row._id}=${row.value}`).join(" ");
const refused = (action, text) => {
  const error = assert.throws(action);
  assert(error.message.includes(text), `${error.message} lacks ${text}`);
};

db.createMapReduceView("tags", "posts", function () { this.tags.forEach(tag => emit(tag, 1)); }, count);
assert.eq("", contents(db.tags));
db.posts.insertMany([{_id: 1, tags: ["a", "b"]}, {_id: 2, tags: ["a"]}]);
assert.eq("view", db.tags.exists().type);

// Every way of reading catches up.
let expected = 2;
for (const read of [
  () => db.tags.findOne({_id: "a"}).value,
  () => db.tags.distinct("value", {_id: "a"})[0],
  () => db.tags.count({value: expected}) * expected,
  () => db.tags.aggregate({$group: {_id: 0, most: {$max: "$value"}}}).next().most,
  () => db.tags.mapReduce(row => emit(row._id, row.value), count, {out: {inline: 1}}).results[0].value,
  () => db.posts.aggregate({$facet: {all: [{$lookup: {from: "tags", pipeline: [], as: "rows"}}]}}).next().all[0].rows[0].value,
]) {
  db.posts.insertOne({tags: ["a"]});
  assert.eq(++expected, read(), String(read));
}

// A document that breaks map is stored, and the view fails until it is mended.
db.posts.insertOne({_id: 3, tags: "z"});
for (let attempt = 0; attempt < 2; attempt++) refused(() => contents(db.tags), "map failed on {_id: 3}");
db.posts.updateOne({_id: 3}, {$set: {tags: [/z/]}});
refused(() => contents(db.tags), "{_id: 3}");
refused(() => db.createMapReduceView("broken", "posts", post => emit(post.a.b, 1), count), "{_id: 1}");
db.posts.updateOne({_id: 3}, {$set: {tags: ["z"]}});
assert.eq("a=8 b=1 z=1", contents(db.tags));

for (const write of [
  () => db.tags.insertOne({}), () => db.tags.updateOne({_id: "none"}, {$set: {a: 1}}), () => db.tags.deleteMany({}),
  () => db.tags.findOneAndDelete({}), () => db.posts.aggregate({$out: "tags"}), () => db.posts.aggregate({$merge: "tags"}),
  () => db.posts.mapReduce(post => emit(1, 1), count, "tags"),
  () => db._run({createIndexes: "tags", indexes: [{key: {value: 1}, unique: true}]}),
  () => db._run({renameCollection: "test.tags", to: "test.other"}),
  () => db._run({renameCollection: "test.posts", to: "test.tags", dropTarget: true}),
]) refused(write, "is a view");

var seen = 0;
for (const [map, reason, options] of [
  [post => emit(Math.random(), 1), "Math.random"],
  [post => { const {random} = Math; emit(random(), 1); }, "Math.random"],
  [post => emit(Date.now() - post.at, 1), "Date.now"],
  [post => emit(new Date(), 1), "Date()"],
  [post => emit(ObjectId(), 1), "ObjectId()"],
  [post => emit(ISODate(post.absent), 1), "given no value"],
  [post => emit(helper(), 1), "Math.random", {scope: {helper: () => Math.random()}}],
  [post => print(post), "it prints"],
  [post => emit(++seen, 1), "carry seen", {scope: {seen}}],
  [post => emit(1, 1), "$where", {query: {$where: "true"}}],
  [post => emit(1, 1), "$$NOW", {query: {$expr: {$lt: ["$at", "$$NOW"]}}}],
  [post => emit(1, 1), "limit", {limit: 5}],
  [post => emit(1, 1), "sort", {sort: {a: 1}}],
]) refused(() => db.createMapReduceView("impure", "posts", map, count, options), reason);
db.createMapReduceView("pure", "posts", post => { const {floor} = Math; emit(floor(new Date(0)), post instanceof Date); }, count);

// What no analysis could see stops the view when it happens.
for (const [map, reason] of [
  [row => { const {assign} = Object; if (row.bad) assign(given, {n: 1}); emit(1, 1); }, "outlives the call"],
  [row => emit(row.bad ? Math[row.bad]() : 1, 1), "Math.random"],
]) {
  db.rows.insertOne({});
  db.createMapReduceView("sly", "rows", map, count, {scope: {given: {n: 0}}});
  db.rows.insertOne({_id: 7, bad: "random"});
  refused(() => contents(db.sly), reason);
  refused(() => contents(db.sly), "{_id: 7}");
  db.rows.deleteOne({_id: 7});
  assert.eq("1=1", contents(db.sly));
  assert(db.sly.drop() && db.rows.drop());
}

refused(() => db.createMapReduceView("tags", "posts", post => emit(1, 1), count), "already exists");
db.createMapReduceView("hen", "egg", row => emit(1, 1), count);
refused(() => db.createMapReduceView("egg", "hen", row => emit(1, 1), count), "itself");
assert.eq(["hen", "posts", "pure", "tags"], db.getCollectionNames());

// It follows the stored functions that it calls.
db.system.js.insertOne({_id: "label", value: () => "old"});
db.createMapReduceView("labels", "posts", post => emit(label(), 1), count);
db.system.js.updateOne({_id: "label"}, {$set: {value: () => "new"}});
assert.eq("new=9", contents(db.labels));

// A transaction reads it until it changes the source.
const session = db.getMongo().startSession(), within = session.getDatabase("test");
db.posts.deleteMany({_id: {$ne: 1}});
session.withTransaction(() => {
  assert.eq("a=1 b=1", contents(within.tags));
  within.posts.insertOne({tags: ["b"]});
  assert.eq("a=1 b=1", contents(db.tags));
});
assert.eq("a=1 b=2", contents(db.tags));
refused(() => session.withTransaction(() => { within.posts.deleteMany({}); contents(within.tags); }), "only committed");

assert(db.tags.drop());
db.dropDatabase();
assert.eq([], db.getCollectionNames());
