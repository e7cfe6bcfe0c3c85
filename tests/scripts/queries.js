// What the cases from MongoDB cannot show: our messages, our plans, and the parts that it lacks.
const refusal = action => assert.throws(action, [], String(action)).message;

// A refusal names the field and the rule, and a write that is refused leaves nothing behind.
db.createCollection("crew", {validator: {age: {$gte: 0}, $jsonSchema: {required: ["name"], properties: {home: {properties: {zip: {maxLength: 5}}}}}}});
for (const [person, pattern] of [
  [{age: 1}, /name.*required|required.*name/], [{name: "Ann", age: -1}, /age.*\$gte/], [{name: "Ann", age: 1, home: {zip: "123456"}}, /home\.zip.*maxLength/],
]) assert(pattern.test(refusal(() => db.crew.insertOne(person))), refusal(() => db.crew.insertOne(person)));
db.crew.insertMany([{_id: 1, name: "Ann", age: 5}, {_id: 2, name: "Bo", age: 0}]);
refusal(() => db.crew.updateMany({}, {$inc: {age: -1}}));
const session = db.getMongo().startSession();
refusal(() => session.withTransaction(() => session.getDatabase("test").crew.updateOne({_id: 2}, {$unset: {name: 1}})));
assert.eq(db.crew.find().toArray(), [{_id: 1, name: "Ann", age: 5}, {_id: 2, name: "Bo", age: 0}]);

// An index serves strings only under its own collation.
const anyCase = {locale: "en", strength: 2}, plan = cursor => tojson(cursor.explain().queryPlanner.winningPlan);
db.crew.createIndex({name: 1}, {collation: anyCase});
assert(plan(db.crew.find({name: "ANN"}).collation(anyCase)).includes("name_1"));
assert(!plan(db.crew.find({name: "ANN"})).includes("name_1"));
db.crew.hideIndex("name_1");
assert(!plan(db.crew.find({name: "ANN"}).collation(anyCase)).includes("name_1"));
assert(refusal(() => db.crew.find().hint("absent").next()).includes("hint"));

// A job's collation chooses and orders its input.
db.crew.insertOne({_id: 3, name: "al", age: 9});
const names = db.crew.mapReduce(person => emit(0, person.name), (key, all) => all.join(),
                                {query: {name: {$lt: "C"}}, sort: {name: 1}, collation: anyCase, out: {inline: 1}});
assert.eq(names.results[0].value, "al,Ann,Bo");

// Chance is drawn for each document, also where columns let an expression be worked out once for many.
db.many.insertMany(Array.from({length: 30000}, (_, _id) => ({_id, kind: _id % 2})));
db.many.aggregate([{$out: "many"}]);
assert.gt(db.many.aggregate([{$match: {kind: 1}}, {$group: {_id: {$add: ["$kind", {$rand: {}}]}}}, {$count: "n"}]).next().n, 14000);
const sampled = db.many.countDocuments({kind: 0, $sampleRate: 0.5});
assert(sampled > 6000 && sampled < 9000);

// A window that slides gives what a group of its documents does, down to the order and the type of equal values.
const readings = Array.from({length: 150}, (_, _id) => {
  const n = _id < 60 ? _id : _id * 7 % 13;
  return _id % 11 === 0 ? {_id, tags: []} : {_id, x: [n, NumberLong(n), null, "aA"[n % 2]][_id % 5 % 4], tags: [n % 9, n % 4]};
});
db.readings.insertMany(readings);
const few = {n: 3, input: "$x"}, ranked = {sortBy: {x: -1}, output: "$_id"};
const accumulators = Object.entries({$min: "$x", $max: "$x", $addToSet: "$x", $setUnion: "$tags", $firstN: few, $lastN: few, $minN: few,
                                     $maxN: few, $top: ranked, $bottom: ranked, $topN: {n: 3, ...ranked}, $bottomN: {n: 3, ...ranked}});
const outputs = more => Object.fromEntries(accumulators.map(([name, operand]) => [name.slice(1), {[name]: operand, ...more}]));
db.readings.aggregate([{$setWindowFields: {sortBy: {_id: 1}, output: outputs({window: {documents: [-25, 4]}})}}, {$unset: ["x", "tags"]}],
                      {collation: anyCase}).forEach(slid => {
  const window = {$match: {_id: {$gte: slid._id - 25, $lte: slid._id + 4}}};
  const grouped = db.readings.aggregate([window, {$group: {_id: slid._id, ...outputs({})}}], {collation: anyCase}).next();
  assert.eq(tojson(slid), tojson(grouped));
});

assert.eq(db.aggregate([{$documents: [{}]}, {$project: {half: {$sigmoid: 0}}}]).next().half, 0.5);
