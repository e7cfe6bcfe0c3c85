// Collations of queries, indexes and collections; expected output from MongoDB 8.0.
var anyCase = {locale: "en", strength: 2};
function show(label, value) { print(label, tojsononeline(value)); }
function code(command) {
  var reply = db.runCommand(command);
  return reply.writeErrors ? reply.writeErrors[0].code : reply.ok ? "done" : "refused";
}
db.words.insertMany(["item10", "Zebra", "item9", "äpple", "apple", "Apple", "côte", "coté"].map(function (w, i) { return {_id: i, w: w}; }));
[false, true].forEach(function (indexed) {
  [{locale: "simple"}, {locale: "en"}, {locale: "sv", caseFirst: "upper"}, {locale: "fr_CA", numericOrdering: true}, anyCase].forEach(function (collation) {
    if (indexed) db.words.createIndex({w: 1}, {collation: collation, name: JSON.stringify(collation)});
    show(JSON.stringify(collation), db.words.find({w: {$gte: "apple"}}).sort({w: 1, _id: 1}).collation(collation).map(function (d) { return d.w; }));
  });
});
show("count", db.words.count({w: {$in: ["APPLE"]}}, {collation: {locale: "en", strength: 1}}));
show("distinct", db.words.distinct("w", {}, {collation: anyCase}).length);
show("group", db.words.aggregate([{$group: {_id: "$w", ids: {$push: "$_id"}}}, {$match: {_id: "APPLE"}}], {collation: anyCase}).toArray());
show("update", db.words.updateMany({w: "APPLE"}, {$set: {fruit: true}}, {collation: anyCase}).modifiedCount);

db.createCollection("users", {collation: anyCase});
db.users.createIndex({email: 1}, {unique: true});
db.users.insertOne({_id: "ann", email: "Ann@example.com"});
show("same address", code({insert: "users", documents: [{_id: "bob", email: "ann@EXAMPLE.com"}]}));
show("same _id", code({insert: "users", documents: [{_id: "ANN", email: "other"}]}));
show("by _id", [db.users.count({_id: "ANN"}), db.users.count({_id: "ANN"}, {collation: {locale: "simple"}})]);
[anyCase, {locale: "simple"}].forEach(function (collation) {
  show("merge", code({aggregate: 1, cursor: {}, collation: collation, pipeline: [
    {$documents: [{email: "ANN@example.com", seen: 1}]}, {$merge: {into: "users", on: "email"}}]}));
});
show("merged", db.users.find({}, {seen: 1}).toArray());
show("unknown", code({find: "users", collation: {locale: "klingon"}}));
