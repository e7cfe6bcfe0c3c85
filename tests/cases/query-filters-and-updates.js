// Every operator of filters, projections and updates; expected output from MongoDB 8.0.
var stored = [{_id: 1, n: 5, a: [1, 2, 3], s: "Abc"}, {_id: 2, n: 10, a: [{k: 1}, {k: 2}]}, {_id: 3, n: null, s: "b"}];
db.c.insertMany(stored);
function found(filter, projection) {
  var reply = db.runCommand({find: "c", filter: filter, projection: projection || {_id: 1}, let: {five: 5}});
  print(JSON.stringify([filter, projection]), reply.ok ? tojsononeline(reply.cursor.firstBatch) : "refused");
}
[{n: {$eq: null}}, {n: {$ne: 5}}, {n: {$gt: 5, $lte: 10}}, {n: {$gte: 5, $lt: 10}}, {a: {$in: [2]}}, {a: {$nin: [2]}},
 {a: {$all: [1, 3]}}, {a: {$size: 2}}, {a: {$elemMatch: {k: 2}}}, {s: {$exists: false}}, {n: {$type: "number"}},
 {n: {$mod: [4, 1]}}, {s: {$regex: "^a", $options: "i"}}, {n: {$not: {$gt: 5}}}, {n: {$bitsAllSet: 5}}, {n: {$bitsAnySet: [1]}},
 {n: {$bitsAllClear: 5}}, {n: {$bitsAnyClear: 5}}, {$and: [{n: 5}, {s: "b"}]}, {$or: [{n: 5}, {s: "b"}]}, {$nor: [{n: 5}]},
 {$expr: {$eq: ["$n", "$$five"]}}, {$where: "this.n > 5"}, {$jsonSchema: {required: ["s"]}}, {$alwaysTrue: 1}, {$alwaysFalse: 1},
 {n: 5, $comment: "why"}, {$sampleRate: 1}, {n: {$unknown: 1}}].forEach(function (filter) { found(filter); });
[{a: {$slice: -1}, n: 1}, {a: {$elemMatch: {$gt: 1}}, s: 1}, {"a.$": 1}, {twice: {$multiply: ["$n", 2]}, text: "as is"},
 {a: 1, "a.k": 1}].forEach(function (projection) { found({a: 2}, projection); });

[{$set: {"o.p": 1}}, {$unset: {s: 1}}, {$inc: {n: 2}}, {$mul: {n: 2}}, {$min: {n: 1}}, {$max: {n: 1}}, {$rename: {s: "t"}},
 {$setOnInsert: {n: 0}}, {$currentDate: {at: true}}, {$bit: {bits: {or: NumberInt(6)}}}, {$addToSet: {a: {$each: [3, 4]}}},
 {$push: {a: {$each: [9, 0], $position: 1, $sort: -1, $slice: 3}}}, {$pop: {a: -1}}, {$pull: {a: {$gt: 1}}}, {$pullAll: {a: [1, 3]}},
 {$inc: {"a.$[]": 1}}, [{$set: {n: {$add: ["$n", "$$five"]}}}], {$inc: {s: 1}}].forEach(function (update) {
  db.c.replaceOne({_id: 1}, stored[0]);
  var reply = db.runCommand({findAndModify: "c", query: {_id: 1}, update: update, new: true, let: {five: 5}});
  if (reply.ok && reply.value.at) reply.value.at = reply.value.at instanceof Date;
  print(JSON.stringify(update), reply.ok ? tojsononeline(reply.value) : "refused");
});
