// What jobs mean, by Node.js: no splits, no shuffle, and none of docfold's code.
// Usage: node node_model.js TRIALS. Each line is a trial; for each it prints the results, or nothing if the job throws.
"use strict";
const fs = require("fs"), util = require("util"), vm = require("vm");

const isDate = util.types.isDate;

// What becomes of a value that is stored as BSON and read again, by the realm whose `make` is given.
function copy(value, make, depth = 0) {
  if (depth > 100) throw new Error("nested too deeply");
  if (typeof value === "string") return Buffer.from(value).toString();
  if (value !== Object(value)) return value;
  if (isDate(value)) return make.date(value.getTime() || 0);
  if (Array.isArray(value)) return make.array(Array.from(value, item => copy(item, make, depth + 1)));
  return make.object(Object.keys(value).map(name => [name, copy(value[name], make, depth + 1)]));
}

// The order of BSON, for the kinds of key that the trials emit.
function compare(a, b) {
  const rank = key => key == null ? 0 : isDate(key) ? 6 : Array.isArray(key) ? 4
    : {number: 1, string: 2, object: 3, boolean: 5}[typeof key];
  if (rank(a) !== rank(b) || a == null) return rank(a) - rank(b);
  if (typeof a === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b));
  if (typeof a !== "object" || isDate(a)) return isNaN(a) || isNaN(b) ? isNaN(b) - isNaN(a) : (a > b) - (a < b);
  const [left, right] = [a, b].map(Object.entries);
  for (let i = 0; i < left.length && i < right.length; i++) {
    const order = rank(left[i][1]) - rank(right[i][1]) || compare(left[i][0], right[i][0]) || compare(left[i][1], right[i][1]);
    if (order !== 0) return order;
  }
  return left.length - right.length;
}

function toJson(value) {
  if (value === undefined) return '{"$undefined": true}';
  if (typeof value === "number") return `{"$numberDouble": "${Object.is(value, -0) ? "-0.0" : value}"}`;
  if (isDate(value)) return `{"$date": {"$numberLong": "${value.getTime()}"}}`;
  if (Array.isArray(value)) return `[${value.map(toJson)}]`;
  if (value !== Object(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, field]) => `${JSON.stringify(name)}: ${toJson(field)}`)}}`;
}

// Runs in each trial's own realm, so that `instanceof` works, and so that nothing is left for the next.
const setUp = new vm.Script(`
  Object.defineProperties(Array, {
    sum: {value: list => list.length === 0 ? null : [...list].reduce((total, item) => total + item)},
    avg: {value: list => list.length === 0 ? null : Array.sum(list) / list.length}});
  // How a time zone is named is up to the implementation.
  Date.prototype.toString = (original => function () {
    return original.call(this).replace("Coordinated Universal Time", "UTC");
  })(Date.prototype.toString);
  ({
    date: time => new Date(time),
    array: items => [...items],
    object: Object.fromEntries,
    parse: text => JSON.parse(text, (name, value) =>
      value?.$date ? new Date(Number(value.$date.$numberLong)) :
      value?.$code ? (0, eval)("(" + value.$code + ")") :
      value?.$regularExpression ? new RegExp(value.$regularExpression.pattern, value.$regularExpression.options) :
      value?.$numberDouble ?? value?.$numberInt ? Number(value.$numberDouble ?? value.$numberInt) : value)
  })`);

function run(line) {
  const realm = vm.createContext(), make = setUp.runInContext(realm), trial = make.parse(line), groups = [];
  const stored = value => copy(value ?? null, make);
  Object.assign(realm, trial.scope, {emit(key, value) {
    const pair = [stored(key), copy(value, make)], group = groups.find(known => compare(known.key, pair[0]) === 0);
    if (group) group.values.push(pair[1]); else groups.push({key: pair[0], values: [pair[1]]});
  }});
  try {
    const [map, reduce, finalize] = ["map", "reduce", "finalize"].map(name => vm.runInContext(`(${trial[name] || null})`, realm));
    for (const document of trial.documents) map.call(document, document);
    return toJson({results: groups.sort((a, b) => compare(a.key, b.key)).map(({key, values}) => {
      const value = values.length > 1 ? stored(reduce(stored(key), make.array(values))) : values[0];
      return {_id: key, value: finalize ? stored(finalize(stored(key), value)) : value};
    })});
  } catch {
    return "";
  }
}

console.log(fs.readFileSync(process.argv[2], "utf8").trimEnd().split("\n").map(run).join("\n"));
