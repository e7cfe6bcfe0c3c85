// Seeded documents, filters, sorts, projections, updates and pipelines. Each runs on a collection with indexes and on
// one without, and the two must agree. MongoDB's shell runs this file too: with `var transcript = true` it prints every
// outcome, so that `diff` shows where the two products differ.
var rounds = typeof rounds === "number" ? rounds : 12;
var state = 1;

function below(limit) {
  state = (state * 48271) % 2147483647;
  return state % limit;
}
function pick(choices) { return choices[below(choices.length)]; }
function several(least, most, make) {
  var items = [];
  for (var count = least + below(most - least + 1); count > 0; count--) items.push(make());
  return items;
}
function one(name, value) {
  var object = {};
  object[name] = value;
  return object;
}

function number() { return pick([0, 1, 2, 3, -1, 2.5, NumberInt(1), NumberInt(3), NumberLong(2), NumberDecimal("1.0"), NumberDecimal("2.25")]); }
function scalar() { return below(2) ? number() : pick([null, "", "a", "ab", "B", "é", true, false, new Date(1000), new Date(86400000), NaN]); }
function value(depth) {
  var kind = depth > 0 ? below(8) : 7;
  if (kind < 2) return several(0, 3, function () { return value(depth - 1); });
  return kind < 4 ? fields(["x", "y"], depth - 1) : scalar();
}
function fields(names, depth) {
  var object = {};
  names.forEach(function (name) { if (below(5)) object[name] = value(depth); });
  return object;
}
// Only `a` and `b` can hold arrays, and no index has both.
function document(id) { return Object.extend(Object.extend({_id: id}, fields(["a", "b"], 2)), fields(["c", "d"], 0)); }
function path() { return pick(["a", "a", "a", "b", "c", "c", "d", "a.x", "a.x", "a.0", "b.y", "a.x.y", "_id"]); }

function condition(depth) {
  switch (below(depth > 0 ? 14 : 11)) {
    case 0: case 1: return one(pick(["$gt", "$gte", "$lt", "$lte"]), value(below(4) ? 0 : 1));
    case 2: return {$gte: scalar(), $lt: scalar()};
    case 3: return one(pick(["$eq", "$ne"]), value(1));
    case 4: case 5: return one(pick(["$in", "$in", "$nin", "$all"]), several(0, 3, function () { return value(1); }));
    case 6: return {$exists: below(2) === 0};
    case 7: return {$type: pick(["number", "string", "array", "null", "object", "int", "bool"])};
    case 8: return {$size: below(3)};
    case 9: return {$regex: pick(["^a", "b$", "^", "^a|B"])};
    case 10: return pick([{$mod: [2, 1]}, {$bitsAllSet: 1}, {$bitsAnyClear: [0, 1]}]);
    case 11: return {$not: condition(depth - 1)};
    case 12: return {$elemMatch: condition(depth - 1)};
    default: return {$elemMatch: one(pick(["x", "y"]), condition(depth - 1))};
  }
}
function filter(depth) {
  if (depth > 0 && below(4) === 0) return one(pick(["$and", "$or", "$or", "$nor"]), several(1, 3, function () { return filter(depth - 1); }));
  var result = {};
  several(1, 2, function () { result[path()] = below(4) ? condition(1) : value(1); });
  return result;
}
function sort() {
  var order = {};
  several(0, 2, function () { order[pick(["a", "c", "d"])] = pick([1, -1]); });
  order._id = pick([1, -1]);
  return order;
}
function projection() {
  return pick([undefined, undefined, {a: 1}, {"a.x": 1, c: 1}, {"a.x": 0}, {_id: 0, b: 1}, {a: {$slice: -1}}, {b: {$slice: [1, 1]}}, {a: {$elemMatch: {x: {$exists: true}}}}]);
}
function update() {
  var target = pick(["a", "a", "b", "a.x", "b.y", "a.$[]", "a.$[].x"]);
  switch (below(10)) {
    case 0: case 1: return {$set: one(target, value(1))};
    case 2: return {$unset: one(target, 1)};
    case 3: return one(pick(["$inc", "$mul"]), one(pick([target, "c"]), number()));
    case 4: return one(pick(["$min", "$max"]), one(target, scalar()));
    case 5: return {$push: one(target, pick([value(1), {$each: [scalar(), scalar()], $slice: -2}, {$each: [scalar()], $position: -1}]))};
    case 6: return {$addToSet: one(target, below(2) ? value(1) : {$each: [scalar(), scalar()]})};
    case 7: return {$pull: one(target, below(2) ? condition(0) : value(1))};
    case 8: return below(2) ? {$pop: one(target, pick([1, -1]))} : {$pullAll: one(target, [scalar(), scalar()])};
    default: return {$rename: one(pick(["c", "a.x", "b"]), pick(["e", "b.x"]))};
  }
}

var unary = ["$abs", "$ceil", "$floor", "$trunc", "$not", "$size", "$isArray", "$type", "$toUpper", "$toString", "$toInt", "$toLong", "$toDouble", "$toBool",
  "$toDecimal", "$strLenCP", "$reverseArray", "$year", "$dayOfWeek", "$sum", "$avg", "$min", "$max", "$objectToArray", "$anyElementTrue", "$mergeObjects"];
var binary = ["$add", "$subtract", "$multiply", "$divide", "$mod", "$eq", "$lt", "$cmp", "$and", "$or", "$ifNull", "$concat", "$concatArrays",
  "$arrayElemAt", "$in", "$slice", "$setIsSubset", "$indexOfArray", "$split", "$strcasecmp", "$sum", "$max", "$pow", "$round"];
function expression(depth) {
  var kind = depth > 0 ? below(8) : below(2);
  if (kind === 0) return "$" + path();
  if (kind === 1) return below(2) ? "$c" : {$ifNull: ["$nothing", {$literal: scalar()}]};
  if (kind < 4) return one(pick(unary), [expression(depth - 1)]);
  if (kind < 7) return one(pick(binary), [expression(depth - 1), expression(depth - 1)]);
  return pick([{$cond: [expression(depth - 1), "$a", "$b"]}, {$map: {input: "$a", in: ["$$this.x", "$c"]}}, {$filter: {input: "$a", cond: "$$this"}}]);
}
function stage() {
  switch (below(5)) {
    case 0: return {$match: filter(1)};
    case 1: return {$unwind: {path: pick(["$a", "$b", "$a.x"]), preserveNullAndEmptyArrays: below(2) === 0, includeArrayIndex: "at"}};
    case 2: return {$project: pick([{"a.x": 1, c: 1}, {"a.x": 0}, {a: "$b", c: "$a.x"}])};
    case 3: return {$addFields: one(pick(["a.y", "c"]), "$" + path())};
    default: return {$limit: 1 + below(30)};
  }
}
function group() {
  return {$group: {_id: pick(["$c", "$a", {k: "$d", m: "$a.x"}, null]), v: one(pick(["$sum", "$avg", "$min", "$max", "$first", "$last", "$push"]), "$" + path())}};
}

var plain = db.random_plain, indexed = db.random_indexed, compared = 0;

function outcome(action, collection) {
  try {
    return tojsononeline(action(collection));
  } catch (error) {
    if (error.code === undefined) throw error;
    // This index refuses a write that makes both of its fields arrays.
    if (error.code === 171 && collection.dropIndex({"a.x": 1, "a.y": 1}).ok) return outcome(action, collection);
    return "error " + error.code;
  }
}
function check(description, action) {
  var expected = outcome(action, plain), label = tojsononeline(description);
  if (typeof transcript !== "undefined") print(label + "\n  " + expected);
  else assert.eq(outcome(action, indexed), expected, label);
  compared++;
}

for (var round = 1; round <= rounds; round++) {
  state = round * 7919;
  var documents = [];
  for (var id = 0; id < 30; id++) documents.push(document(id));
  [plain, indexed].forEach(function (collection) {
    collection.drop();
    collection.insertMany(documents);
  });
  [{a: pick([1, -1])}, {"a.x": 1}, {c: 1, d: pick([1, -1])}, {c: -1, a: 1}, {"b.y": 1}, {d: 1, _id: -1}, {"a.x": 1, "a.y": 1}].forEach(function (keys) {
    if (below(3)) indexed.createIndex(keys, pick([{}, {}, {}, {sparse: true}, {partialFilterExpression: {c: {$gte: 1}}}]));
  });

  for (var step = 0; step < 60; step++) {
    var query = filter(2), order = sort(), shape = projection(), skip = below(4) ? 0 : 2, limit = pick([0, 0, 3]), field = path();
    check(["find", query, shape, order, skip, limit], function (c) {
      return c.find(query, shape).sort(order).skip(skip).limit(limit).toArray().map(function (d) { return shape ? d : d._id; });
    });
    check(["count", query, field], function (c) { return [c.countDocuments(query), c.distinct(field, query).length]; });

    var target = {_id: below(30)}, computed = [{$match: target}, {$project: {v: expression(2)}}];
    check([computed, plain.findOne(target)], function (c) { return c.aggregate(computed).toArray(); });

    var change = update();
    check([change, plain.findOne(target)], function (c) { return [c.updateOne(target, change).modifiedCount, c.findOne(target)]; });
    if (step % 6 !== 0) continue;
    var stages = [{$match: query}, {$sort: order}].concat(several(0, 2, stage), below(2) ? [group(), {$sort: {_id: 1}}, {$project: {v: 1, _id: 0}}] : []);
    check(stages, function (c) { return c.aggregate(stages).toArray(); });
    check(["updateMany", query], function (c) { return c.updateMany(query, {$set: {d: step}}).matchedCount; });
  }
  check(["deleteMany", query], function (c) { return [c.deleteMany(query).deletedCount, c.find().sort({_id: 1}).toArray()]; });
}
print(compared + " outcomes compared");
