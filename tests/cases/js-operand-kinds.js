// Each kind of operand keeps the value that it had when it ran, in the shell and in a job; expected output from Node.js.
const trials = {
  arithmetic: () => { var i = 1; return [i + i++, i - --i, i * (i = 5), i / (i += 5), i % (i = 3), i ** (i = 2)]; },
  bits: () => { let i = 6; return [i & (i = 3), i | (i = 8), i ^ (i = 1), i << (i = 4), i >> (i = 1), i >>> (i = 0)]; },
  comparisons: () => { var i = 1; return [i < ++i, i > --i, i <= --i, i >= ++i, i == ++i, i != ++i, i === ++i, i !== ++i]; },
  membership: () => { var key = "a"; return key in (key = "b", {a: 1}); },
  longSum: () => { var i = 1; return i + i++ + i + i++ + (i + (i + i++)); },
  sequence: () => { var i = 1; return (0, i) + i++; },
  storedValue: () => { var i = 1, box = {}; return [(box.x = i) + i++, (box.y = box.z = i) + i++, (i = 7) + i++]; },
  pattern: () => { var a = 1, b = 2; return a + ([a, b] = [b, a])[1] * 10; },
  logicalAssignment: () => { var a = 0, b = null; return [a + (a ||= 5), b + (b ??= 2)]; },
  compound: () => { var i = 1, box = {n: 1}; i += i++; i *= (i = 10); box.n += (box.n = 5); return [i, box.n]; },
  targets: () => { var i = 0, list = [], old = list; list[i] = ++i; list[i++] = i; list[i] = (list = [9]).length; return [old, list]; },
  member: () => { var box = {}, old = box; box.x = box = {y: 1}; return [old, box]; },
  index: () => { var list = [1, 2]; return list[(list = [3, 4], 0)]; },
  callee: () => { var f = x => "old"; return f(f = x => "new"); },
  spreadCallee: () => { var box = {f: () => "old"}; return box.f(...[box.f = () => "new"]); },
  items: () => { var i = 1; return [i, i++, i, {a: i, b: i++, [i]: i++}, Math.max(i, i--), `${i}${i++}${i}`]; },
  spread: () => { var list = [1, 2]; return [[...list, list.pop(), ...list, list.push(7)], Math.max(...list, list.pop() - 9)]; },
  spreadHoles: () => [...Array(3)].map((item, index) => index),
  subject: () => { var i = 1; switch (i) { case ++i: return "changed"; case 1: return "kept"; } },
  subjectByClosure: () => { var i = 1, next = () => ++i; switch (i) { case next(): return "changed"; default: return "kept"; } },
  closure: () => { let n = 1; const next = () => ++n; return [n + next(), n * [1].map(next)[0], n < next()]; },
  closureLoop: () => { var last = 0; function run() { for (last of [4, 5]); return 1; } return last + run(); },
  parameter: () => (function (a) { return a + a++ + (() => a = 10)() + a; })(1),
  getter: () => { var n = 1, box = {get x() { return ++n; }}; return n + box.x; },
  conversion: () => { var n = 1, box = {valueOf() { return ++n; }}; return n + -box; },
  aliasedParameter: () => (function (a) { return a + (arguments[0] = 5); })(1),
  evaluated: () => { var n = 1; return n + eval("n = 5"); },
  returned: () => { var n = 1; try { return n; } finally { n = 2; } },
};
db.one.insertOne({_id: 1});
for (const [name, trial] of Object.entries(trials)) {
  const job = db.one.mapReduce(function () { emit(1, trial()); }, () => null, {out: {inline: 1}, scope: {trial}});
  print(name, JSON.stringify(trial()), JSON.stringify(job.results[0].value));
}
