// Stems, phrases, negation, weights and scores; expected output from MongoDB 8.0.
db.notes.insertMany([
  {_id: 1, title: "Baking bread", body: "She baked two loaves, and the bread rose.", tags: ["home", "Café"]},
  {_id: 2, title: "Coffee shops", body: "A cafe that bakes its own bread."},
  {_id: 3, title: "Running", body: "The runner runs past the coffee shop."},
  {_id: 4, title: "Les chevaux", body: "Nous chantions", language: "french"}]);
function search(text, rest) {
  var reply = db.runCommand({aggregate: "notes", cursor: {}, pipeline: [
    {$match: Object.assign({$text: typeof text === "string" ? {$search: text} : text}, rest)},
    {$sort: {score: {$meta: "textScore"}, _id: 1}}, {$project: {score: {$round: [{$meta: "textScore"}, 9]}}}]});
  print(JSON.stringify([text, rest]), reply.ok ? tojsononeline(reply.cursor.firstBatch) : "refused");
}
search("bread");
db.notes.createIndex({title: "text", body: "text", tags: "text"}, {weights: {title: 5}});
["bake", "bread coffee", "bread -coffee", '"coffee shop" run', 'bread -"own bread"', "CAFE", "the", "-bread"].forEach(function (text) { search(text); });
search({$search: "Bread", $caseSensitive: true});
search({$search: "café", $diacriticSensitive: true});
search({$search: "cheval chanter", $language: "fr"});
search("bread", {_id: {$gt: 1}});
db.notes.updateOne({_id: 3}, {$set: {body: "Bread at last"}});
db.notes.deleteMany({$text: {$search: "loaves"}});
search("bread runner");
print(tojsononeline(db.notes.find({$text: {$search: "shop"}}, {title: 1, score: {$meta: "textScore"}}).toArray()));
print(db.runCommand({createIndexes: "notes", indexes: [{key: {other: "text"}, name: "second"}]}).ok);
