// What Node.js cannot show of regular expressions: tiers, threads, BSON, and what is refused.
const inline = {out: {inline: 1}, verbose: true};
const count = (key, values) => values.length;
db.notes.insertMany(Array.from({length: 3000}, (_, i) => ({_id: i, text: `n${i} é😀 #tag${i % 3}`})));

// Everyday jobs stay compiled, and never fall back.
for (const map of [
  note => note.text.match(/[^\s]+/g).forEach(word => emit(word.length, 1)),
  note => emit(note.text.replace(/[^\w ]/g, ""), 1),
  note => emit(/#(?<tag>\w+)/.exec(note.text).groups.tag, 1),
  note => { for (const [face] of note.text.matchAll(/\p{Emoji_Presentation}/gu)) emit(face, 1); },
  note => { const word = /\w+/y; word.lastIndex = 1; emit(word.test(note.text) && word.lastIndex, 1); },
  note => emit(note.text.split(/(?<=\d+) /).length, 1),
]) {
  const {tier, repeatedOnDuktape} = db.notes.mapReduce(map, count, inline).stats.functions.map;
  assert.eq(["compiled", 0], [tier, repeatedOnDuktape], String(map));
}

// Each call starts with no match, and then sees its own.
for (const threads of [1, 4]) {
  const map = note => emit(RegExp.$1 + RegExp.input, /^n(\d+)/.test(note.text) && Number(RegExp.$1) === note._id);
  const reduce = (key, values) => RegExp.lastMatch + values.filter(Boolean).length;
  const {results, stats} = db.notes.mapReduce(map, reduce, {...inline, threads});
  assert.eq([[{_id: "", value: "3000"}], undefined], [results, stats.sequentialBecause]);
}
/(mine)/.test("mine");
tojson({a: NumberLong(1)});
db.notes.findOne();
assert.eq("mine", RegExp.$1);

// A sticky pattern in `scope` carries its place from call to call.
assert.eq([{_id: false, value: 1500}, {_id: true, value: 1500}],
          db.notes.mapReduce(note => emit(first.test(note.text), 1), count, {...inline, threads: 4, scope: {first: /n/y}}).results);

// Where PCRE2 cannot give JavaScript's answer, the error says why.
for (const [pattern, text, reason] of [
  [/(?<=(a+))b/, "ab", "lookbehind"],
  [/(a)(?<=\1)/, "a", "lookbehind"],
  [/(?:(a)?b\1)*/, "ab", "refers back"],
  [/(?:(?=(a)|b).)*/, "ab", "lookaround"],
  [/(k)\1/i, "k\u212A", "flag u"],
  [/a{70000}/, "a", "65535"],
]) {
  const {message} = assert.throws(() => pattern.test(text));
  assert(message.includes("is not supported") && message.includes(reason), message);
  assert.eq(message, assert.throws(() => db.notes.mapReduce(() => emit(1, pattern.test(text)), count, {scope: {pattern, text}})).message.slice(-message.length));
}
for (const flag of "dvx") assert(assert.throws(() => new RegExp("a", flag)).message.includes(`flag ${flag} is not supported`));
assert(assert.throws(() => new Function("if (false) /(/;")).message.includes("never closed"));
