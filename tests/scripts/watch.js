// The events of change streams. tests/change_feed_test.cpp has tokens across restarts, and the feed's bounds.
const soon = {maxAwaitTimeMS: 1};
const drain = stream => {
  const events = [];
  for (let event; (event = stream.tryNext());) events.push(event);
  return events;
};
const kinds = stream => drain(stream).map(event => event.operationType).join(" ");
const refused = (action, code) => assert.eq(code, assert.throws(action).code);

db.c.insertOne({_id: 0});
const plain = db.c.watch([], soon), whole = db.watch([], soon);
const shaped = db.c.watch([{$match: {operationType: "update"}}, {$project: {fullDocument: 1}}], {...soon, fullDocument: "updateLookup"});
db.c.insertOne({_id: 1, a: {b: 1, c: 2}, list: [1], gone: true});
db.c.updateOne({_id: 1}, {$set: {"a.b": 5}, $unset: {gone: 1}, $push: {list: 2}});
assert.eq([{_id: 1, a: {b: 5, c: 2}, list: [1, 2]}], drain(shaped).map(event => event.fullDocument));
db.c.replaceOne({_id: 1}, {z: 1});
db.other.insertOne({});
db.c.deleteOne({_id: 1});
const [inserted, updated, replaced, deleted, ...others] = drain(plain);
assert.eq([], others);
assert.eq(["insert", {db: "test", coll: "c"}, {_id: 1}], [inserted.operationType, inserted.ns, inserted.documentKey]);
assert.eq({updatedFields: {"a.b": 5, list: [1, 2]}, removedFields: ["gone"], truncatedArrays: []}, updated.updateDescription);
assert.eq([undefined, {_id: 1, z: 1}, undefined], [updated, replaced, deleted].map(event => event.fullDocument));
assert.eq("insert update replace insert delete", kinds(whole));
assert.eq("replace delete", kinds(db.c.watch([], {...soon, resumeAfter: updated._id})));

// Only what is committed shows, and a large update shows each document.
const session = db.getMongo().startSession();
session.startTransaction();
session.getDatabase("test").c.insertOne({_id: 2});
assert.eq("", kinds(plain));
session.commitTransaction();
assert.throws(() => db.c.insertOne({_id: 2}));
assert.eq("insert", kinds(plain));
db.c.insertMany(Array.from({length: 500}, () => ({text: "x".repeat(500)})));
db.c.updateMany({}, {$set: {seen: true}});
assert.eq(500 + 502, drain(plain).length);

// What cannot be told document by document ends the stream.
db.other.aggregate([{$out: "c"}]);
const [rewritten, invalidated] = drain(plain);
assert.eq(["rewrite", "invalidate", true], [rewritten.operationType, invalidated.operationType, plain.isClosed()]);
assert.eq("invalidate", kinds(db.c.watch([], {...soon, resumeAfter: rewritten._id})));
refused(() => db.c.watch([], {resumeAfter: invalidated._id}), 260);
const later = db.c.watch([], {...soon, startAfter: invalidated._id}), database = db.watch([], soon);
db.c.renameCollection("d");
assert.eq("rename invalidate", kinds(later));
db.dropDatabase();
assert.eq("rename drop drop dropDatabase invalidate", kinds(database));

refused(() => db.c.watch([{$group: {_id: null}}]), 20);
refused(() => db.c.watch([], {resumeAfter: {_data: "00"}}), 260);
refused(() => db.c.watch([], {startAtOperationTime: Timestamp(1, 1)}), 72);
const nameless = db.c.watch([{$unset: "_id"}], soon);
db.c.insertOne({});
refused(() => nameless.tryNext(), 280);
