// Functions that never end, or never stop growing, end in an error on both tiers, and the store stays usable.
db.input.insertMany([{_id: 1, text: "a".repeat(60) + "b"}, {_id: 2, text: "b"}]);
const sum = (key, values) => Array.sum(values);

function failure(map, reduce, options) {
  const reply = db.runCommand({mapReduce: "input", map, reduce, out: "output", ...options});
  assert.eq(0, reply.ok, `${map} ${reduce} ${tojson(options)} did not fail`);
  return reply;
}

const endless = [
  "for (;;);",
  "while (true) { try { for (;;); } catch (error) {} }",
  "for (;;) { try { for (;;); } finally { continue; } }",
  "/(a+)+$/.test('a'.repeat(60) + 'b');",
  "for (;;) 'a'.repeat(60).concat('b').replace(/^(a|aa)+$/g, '');",
  "/(a|a)*$/y.test('a'.repeat(60) + 'b');",
  "/a*a*a*a*\\d/.test('a'.repeat(1e5));",
  "/(?=a*\\d)/.test('a'.repeat(3e6));",
  "/(?<=^(?:a|aa)+)c/.test('b' + 'a'.repeat(90) + 'c');",
  "for (var text = 'x'.repeat(1e6);;) text.toUpperCase();",
  "for (var text = 'x'.repeat(1e5);;) text.split('').join('');",
  "for (var list = Array(1e5).fill(1);;) list.sort();",
  "for (var list = Array(1e5).fill(1);;) list.indexOf(2);",
  "for (var list = [];;) { list.length = 2e9; list.indexOf(1); }",
  "for (var list = [];;) { list.length = 2e9; list.join(''); }",
  "for (var list = [];;) { list.length = 2e9; list.reverse(); }",
  "for (var list = [];;) { list.length = 2e9; list.reduceRight(Math.max, 0); }",
  "(function twice(n) { return n && twice(n - 1) + twice(n - 1); })(80);",
];
const bottomless = [
  "(function deeper() { deeper(); })();",
  "(function deeper() { [1].forEach(deeper); })();",
  "(function deeper() { return JSON.stringify({toJSON: deeper}); })();",
  "var ring = {}; ring.next = ring; return result(ring);",
  "var ring = []; ring.push(ring); return result(ring);",
  "var ring = []; ring.push(ring); return result(JSON.stringify(ring));",
  "for (var nest = {}, i = 0; i < 1e5; i++) nest = {nest}; return result(nest);",
  "var well = () => ({get deeper() { return well(); }}); return result(well());",
  "for (var tree = [], i = 0; i < 60; i++) tree = [tree, tree]; return result(tree);",
  "var list = []; list.length = 4e9; return result(list);",
  "for (var text = 'x';;) text += text;",
  "for (var all = [];;) all.push('x'.repeat(3e7) + all.length);",
  "return result('x'.repeat(2e7));",
  "return result('x'.repeat(1e5).replace(/x/g, '$`'));",
];

for (const engine of ["auto", "duktape"]) {
  const each = (body, options) => [
    failure(`function () { ${body.replaceAll("result(", "emit(1, ")} }`, sum, {engine, ...options}),
    failure("doc => emit(1, 1)", `function (key, values) { ${body.replaceAll("result(", "(")} }`, {engine, ...options}),
  ];
  for (const body of endless) {
    for (const reply of each(body, {maxTimeMS: 30})) assert.eq("MaxTimeMSExpired", reply.codeName, body);
  }
  for (const body of bottomless) {
    for (const reply of each(body)) assert(/limit|deep|cycl|too l|levels|MiB/i.test(reply.errmsg), reply.errmsg);
  }
  assert.eq("ExceededMemoryLimit", failure("function () { for (var text = 'x'.repeat(1e6);;) emit(1, text); }", sum, {engine}).codeName);
}
assert.throws(() => db.input.find({$where: "for (;;);"}).maxTimeMS(30).toArray());
assert.throws(() => db.input.find({text: /(a+)+$/}).maxTimeMS(500).toArray());
assert.eq(null, db.output.exists());

// A job has no way out, and leaves nothing for the next one.
const seen = body => db.input.mapReduce(`function () { emit(1, ${body}); }`, (key, values) => values[0], {out: {inline: 1}}).results[0].value;
for (const name of ["db", "load", "require", "quit", "sleep", "Duktape", "__docfold_run"])
  assert.eq("undefined", seen(`typeof new Function("return this")()["${name}"]`), name);
assert.eq(1, seen("(Array.prototype.mark = Math.mark = globalThis.mark = 1)"));
assert.eq([null, null, null], seen("[[].mark ?? null, Math.mark ?? null, globalThis.mark ?? null]"));
