// The expected values are ECMAScript's. Most are places where Duktape alone goes wrong without an error.
assert.eq(["2" > 1, "1" < 2, true > 0, null < 1], [true, true, true, true]);
assert.eq(new Date(new Date(1234)).getTime(), 1234);
assert.eq(["😀".length, [..."a😀"].length, JSON.stringify("😀")], [2, 2, '"😀"']);
assert.eq(Array.from({length: 40}, (_, i) => i).sort((a, b) => a % 2 - b % 2).slice(0, 4), [0, 2, 4, 6]);
assert.eq([Date.parse("2020-02-29"), Date.parse("March 1, 2020 00:00:00 GMT"), Date.parse("nonsense")].join(), "1582934400000,1583020800000,NaN");
assert.eq([(1.005).toFixed(2), (0.5).toFixed(0), String(1e21), String(0.1 + 0.2)], ["1.00", "1", "1e+21", "0.30000000000000004"]);

assert.throws(function forEver() { return forEver(); });

// Nothing but the parser holds the text of these numbers.
assert.eq(JSON.parse(`[1.5${"0".repeat(2000)}, -0.25e1]`), [1.5, -2.5]);

db.odd.insertOne(JSON.parse('{"_id": 1, "__proto__": {"a": 1}}'));
assert.eq([Object.keys(db.odd.findOne()), db.odd.findOne().a], [["_id", "__proto__"], undefined]);

const later = [];
for (let i = 0; i < 3; i++) later.push(() => i);
assert.eq(later.map(f => f()), [0, 1, 2]);
assert.throws(() => { const fixed = 1; fixed = 2; });
{
  const {a: [first, ...others], b = 5, ...rest} = {a: [1, 2, 3], c: 4};
  assert.eq([first, others, b, rest], [1, [2, 3], 5, {c: 4}]);
}
assert.eq([null?.a.b, 0 ?? 1, 2 ** 10, `${1 + 1}${"x"}`], [undefined, 0, 1024, "2x"]);

class Shape {
  constructor(name) { this.name = name; }
  get title() { return this.name.padStart(8, "."); }
  static of(name) { return new this(name); }
}
class Square extends Shape {
  get title() { return super.title + "!"; }
}
assert.eq([Square.of("square").title, Square.of("") instanceof Shape], ["..square!", true]);
assert.eq([...new Map([[2, "b"], [1, "a"]]).keys()], [2, 1]);
assert.eq([new Set([NaN, NaN, 0, -0]).size, [[1], [2]].flatMap(x => x), Object.entries({a: 1})], [2, [1, 2], [["a", 1]]]);
assert.eq(String((a, b = 1) => a + b), "(a, b = 1) => a + b");

for (const [source, name] of [["async function f() {}", "async"], ["function* f() {}", "generator"], ["1n", "BigInt"], ["print(“a”)", "quote"]]) {
  const {message} = assert.throws(() => new Function(source));
  assert(message.includes(name), message);
}
