// Validators on each path that writes, and collMod; expected output from MongoDB 8.0.
function attempt(label, command) {
  var reply = db.runCommand(command);
  print(label, reply.writeErrors ? reply.writeErrors[0].code : reply.ok ? "done" : reply.code === 121 ? 121 : "refused");
}
attempt("create", {create: "people", validator: {$jsonSchema: {
  required: ["name"], additionalProperties: false, dependencies: {role: ["age"]},
  properties: {_id: {}, name: {bsonType: "string", minLength: 2, pattern: "^[A-Z]"}, age: {type: "number", minimum: 0, multipleOf: 1},
               role: {enum: ["cook", "mate"]}, tags: {items: {type: "string"}, uniqueItems: true, maxItems: 2},
               code: {oneOf: [{type: "string"}, {not: {type: "number"}}]}}}}});
[{name: "Ann", age: 3, role: "cook", tags: ["a"]}, {}, {name: "ann"}, {name: "A"}, {name: "Bo", age: -1}, {name: "Bo", age: 1.5},
 {name: "Bo", role: "cook"}, {name: "Bo", tags: ["a", "a"]}, {name: "Bo", tags: [1]}, {name: "Bo", extra: 1}, {name: "Bo", code: "x"},
 {name: "Bo", code: true}].forEach(function (person, i) {
  attempt(JSON.stringify(person), {insert: "people", documents: [Object.assign({_id: i}, person)]});
});

db.source.insertOne({_id: 0, name: 1});
var job = {mapReduce: "source", map: "function () { emit(50, 1); }", reduce: "function () { return 1; }"};
[{update: "people", updates: [{q: {_id: 0}, u: {$unset: {name: 1}}}]}, {update: "people", updates: [{q: {}, u: [{$set: {age: -1}}], multi: true}]},
 {update: "people", updates: [{q: {_id: 99}, u: {age: 1}, upsert: true}]}, {findAndModify: "people", query: {_id: 0}, update: {}},
 {aggregate: "source", pipeline: [{$merge: "people"}], cursor: {}}, {aggregate: "source", pipeline: [{$out: "people"}], cursor: {}},
 Object.assign({}, job, {out: {merge: "people"}}), Object.assign({}, job, {out: "people"}),
].forEach(function (command) { attempt(Object.keys(command)[0], command); });
print(tojsononeline(db.people.find().toArray()));

attempt("bypass", {insert: "people", documents: [{_id: 20}], bypassDocumentValidation: true});
var touch = function (id) { return {update: "people", updates: [{q: {_id: id}, u: {$inc: {age: 0.5}}}]}; };
attempt("strict", touch(20));
attempt("collMod", {collMod: "people", validationLevel: "moderate"});
attempt("moderate, was invalid", touch(20));
attempt("moderate, was valid", touch(0));
attempt("collMod", {collMod: "people", validator: {age: {$lt: 4}}});
attempt("new rule", touch(0));
attempt("new rule", touch(0));
attempt("collMod", {collMod: "people", validationAction: "warn"});
attempt("warn", touch(0));
attempt("script", {collMod: "people", validator: {$where: "true"}});
attempt("keyword", {collMod: "people", validator: {$jsonSchema: {format: "email"}}});
