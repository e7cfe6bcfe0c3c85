// Every stage, accumulator and window function; expected output from MongoDB 8.0.
db.c.insertMany([{_id: 1, g: "a", t: 1, v: 10, tags: ["x", "y"]}, {_id: 2, g: "a", t: 2, v: null, up: 1},
                 {_id: 3, g: "a", t: 5, v: 40, up: 2, tags: []}, {_id: 4, g: "b", t: 1, v: 7, up: 1, tags: ["x"]},
                 {_id: 5, g: "b", t: 3, v: 7, up: 4}]);
var byId = {$sort: {_id: 1}}, ids = {$project: {_id: 1}};
function show() {
  var stages = Array.from(arguments), reply = db.runCommand({aggregate: stages[0].$documents ? 1 : "c", pipeline: stages, cursor: {}});
  print(JSON.stringify(stages) + "\n  " + (reply.ok ? tojsononeline(reply.cursor.firstBatch) : "refused"));
}
function windowed(operation, window) {
  show({$setWindowFields: {partitionBy: "$g", sortBy: {t: 1}, output: {r: Object.assign(window ? {window: window} : {}, operation)}}},
       {$group: {_id: null, r: {$push: "$r"}}});
}

[{$sum: "$v"}, {$avg: "$v"}, {$min: "$v"}, {$max: "$v"}, {$first: "$up"}, {$last: "$v"}, {$push: "$up"}, {$addToSet: "$g"},
 {$count: {}}, {$stdDevPop: "$v"}, {$stdDevSamp: "$up"}, {$firstN: {input: "$v", n: 2}}, {$lastN: {input: "$v", n: 2}},
 {$minN: {input: "$v", n: 2}}, {$maxN: {input: "$v", n: 2}}, {$top: {sortBy: {t: -1}, output: "$v"}},
 {$bottom: {sortBy: {t: -1}, output: "$v"}}, {$topN: {n: 2, sortBy: {t: -1}, output: "$_id"}},
 {$bottomN: {n: 2, sortBy: {t: -1}, output: "$_id"}}, {$median: {input: "$t", method: "approximate"}},
 {$percentile: {input: "$t", p: [0, 0.75], method: "approximate"}}].forEach(function (operation) {
  show({$group: {_id: "$g", r: operation}}, byId);
  windowed(operation, {documents: [-1, 0]});
});
show({$group: {_id: "$g", r: {$mergeObjects: {v: "$v", up: "$up"}}}}, byId);
show({$group: {_id: "$g", r: {$accumulator: {
  init: "function () { return []; }", accumulate: "function (seen, t) { return seen.concat(t); }", accumulateArgs: ["$t"],
  merge: "function (a, b) { return a.concat(b); }", finalize: "function (seen) { return seen.join(); }", lang: "js"}}}}, byId);
[{$rank: {}}, {$denseRank: {}}, {$documentNumber: {}}, {$shift: {output: "$v", by: 1, default: "none"}}, {$locf: "$v"},
 {$linearFill: "$v"}, {$expMovingAvg: {input: "$t", N: 3}}, {$covariancePop: ["$t", "$v"]}, {$covarianceSamp: ["$t", "$v"]},
].forEach(function (operation) { windowed(operation); });
windowed({$derivative: {input: "$_id"}}, {range: [-3, 0]});
windowed({$integral: {input: "$_id"}}, {documents: ["unbounded", "current"]});
windowed({$sum: "$v"}, {documents: [1, -1]});

show({$match: {v: 7}}, {$skip: 1}, {$limit: 1}, {$addFields: {w: {$add: ["$v", 1]}}}, {$set: {g: "$$REMOVE"}}, {$unset: ["t", "up"]});
show({$unwind: {path: "$tags", includeArrayIndex: "i"}}, {$replaceRoot: {newRoot: {tag: "$tags", i: "$i"}}});
show({$sortByCount: "$g"}, {$replaceWith: {n: "$count"}});
show({$sample: {size: 3}}, {$count: "n"});
show({$redact: {$cond: [{$eq: ["$g", "a"]}, "$$PRUNE", "$$DESCEND"]}}, ids);
show({$bucket: {groupBy: "$v", boundaries: [0, 10, 20], default: "other", output: {ids: {$push: "$_id"}}}});
show({$bucketAuto: {groupBy: "$t", buckets: 2, output: {}}});
show({$bucketAuto: {groupBy: "$t", buckets: 2, granularity: "1-2-5"}});
show({$project: {_id: 0, g: 1, t: 1}}, {$densify: {field: "t", partitionByFields: ["g"], range: {step: 2, bounds: "partition"}}},
     {$sort: {g: 1, t: 1}});
show({$fill: {sortBy: {_id: 1}, output: {v: {method: "linear"}, up: {value: 0}}}}, {$project: {v: 1, up: 1}});
show({$lookup: {from: "c", localField: "_id", foreignField: "up", pipeline: [ids], as: "down"}}, {$project: {down: 1}});
show({$lookup: {from: "c", let: {t: "$t"}, pipeline: [{$match: {$expr: {$gt: ["$t", "$$t"]}}}, {$count: "n"}], as: "later"}},
     {$project: {later: 1}});
["$up", "$v", "$tags"].forEach(function (field) {
  show({$lookup: {from: "c", let: {mine: field}, pipeline: [{$match: {$expr: {$eq: [field, "$$mine"]}}}, ids], as: "same"}},
       {$project: {same: "$same._id"}});
});
show({$graphLookup: {from: "c", startWith: "$up", connectFromField: "up", connectToField: "_id", depthField: "depth", as: "line"}},
     {$project: {line: {$sortArray: {input: "$line._id", sortBy: 1}}, deepest: {$max: "$line.depth"}}});
show({$facet: {few: [{$limit: 1}, ids], all: [{$count: "n"}]}});
show({$documents: [{_id: 0}]}, {$unionWith: {coll: "c", pipeline: [{$match: {g: "b"}}, ids]}});
show({$match: {g: "b"}}, ids, {$out: "copy"});
show({$match: {t: 1}}, {$project: {v: 1}}, {$merge: {into: "copy", whenMatched: [{$set: {was: "$$new.v"}}]}});
db.createView("late", "copy", [{$match: {_id: {$gt: 1}}}]);
print(tojsononeline(db.runCommand({listCollections: 1, nameOnly: true, filter: {type: "view"}}).cursor.firstBatch));
print(tojsononeline(db.late.find().sort({_id: 1}).toArray()), db.late.count({was: 7}), db.runCommand({insert: "late", documents: [{}]}).n || 0);
