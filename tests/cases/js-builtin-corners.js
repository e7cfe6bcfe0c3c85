// Corners of literals and builtins, in the shell and in a job; expected output from Node.js.
const trials = {
  dictionary: () => { const seen = {__proto__: null}; return ["constructor" in seen, Object.keys(seen)]; },
  inherits: () => { const made = {a: 1, "__proto__": {b: 2}, c: 3}; return [made.b, Object.keys(made), Object.keys({__proto__: 5})]; },
  ownProto: () => { const __proto__ = null; return [{__proto__}, {["__proto__"]: null}, {__proto__() {}}].map(made => Object.keys(made)); },
  sliceHoles: () => { const hours = Array(6); hours[1] = 1; return [hours.slice().length, hours.slice(-3).length, hours.slice(1, -1).length, hours.slice(4, 2).length, hours.slice("2", 99).length]; },
  spliceNothing: () => { const list = [1, 2]; return [list.splice(), list]; },
  fractionalLength: () => [Array.from({length: 5 / 2}, (item, index) => index), Array.from({length: "2"}, () => 0), Array.from({})],
  yearOnly: () => Date.UTC(2020),
  zeroTime: () => [1 / new Date(-0.5).getTime() > 0, 1 / new Date(5).setTime(-0) > 0],
  trimming: () => ["\u180e ".trim().length, "\u3000 é ".trimStart(), " é\ufeff".trimEnd(), isNaN("\u180e")],
};
db.one.insertOne({_id: 1});
for (const [name, trial] of Object.entries(trials)) {
  const job = db.one.mapReduce(function () { emit(1, trial()); }, () => null, {out: {inline: 1}, scope: {trial}});
  print(name, JSON.stringify(trial()), JSON.stringify(job.results[0].value));
}
