// Regular expressions in the shell and in a job; expected output from Node.js.
const trials = {
  flags: () => [/a.b/s.test("a\nb"), /a.b/.test("a\u2028b"), /^b$/m.test("a\rb\n"), /^b$/.test("b\n"), /a/y.test("ba")],
  properties: () => { const r = new RegExp("a/[/]\n", "yusmig"); return [r.source, r.flags, r.sticky, r.dotAll, r.unicode, String(new RegExp(""))]; },
  named: () => { const {groups, index} = /(?<year>\d{4})-(?<month>\d\d)(?<day>-\d\d)?/.exec("in 2020-05"); return [groups.year, groups.month, typeof groups.day, index]; },
  namedReplace: () => ["a=1".replace(/(?<k>\w)=(?<v>\d)/, "$<v>=$<k>$<none>"), "a".replace(/(?<k>a)/, (...all) => all[4].k + all.length), /(?<q>['"]).*?\k<q>/.exec(`x'a"b'`)[0]],
  codes: () => ["abc".replace(/(b)/, "[$$ $& $` $' $1 $01 $10 $2 $0 $<x> $]"), "a.a".replaceAll(".", "$&$&"), "ab".replaceAll("", "-")],
  behind: () => ["$5 and $ 6, 7".match(/(?<=\$\s*)\d/g), "http://a https://b".match(/(?<=https?:\/\/)\w/g), "a #b c#d".match(/(?<=^|\s)#\w/g), "1a xb".match(/(?<!\d+)[ab]/g), /(?<=(\d\d))x/.exec("12x")],
  unicodeProperties: () => ["Añb 漢字 Ωμ 12".match(/\p{L}+/gu), "aΩ漢".match(/\p{Script=Greek}|\p{sc=Han}/gu), "a😀".replace(/\P{Emoji_Presentation}/gu, ""), /\p{Lu}/iu.test("a"), /\p{L}/.test("p{L}")],
  cases: () => [/k/i.test("\u212A"), /k/iu.test("\u212A"), /привет/i.test("ПРИВЕТ"), /σ/i.test("ς"), /[^é]/i.test("É"), /\w/iu.test("ſ"), /ß/i.test("ẞ"), /(é)\1/i.test("éÉ")],
  halves: () => ["a😀".match(/./g).length, "a😀".match(/./gu).length, "😀b".search(/b/), /^.$/.test("😀"), /\ud83d/.test("😀"), /\ud83d/u.test("😀"), "a😀b".replace(/[^\w]/g, "_"), "😀".split(/(?:)/).length, "😀".split(/(?:)/u).length],
  lastIndex: () => { const r = /\w/g, seen = []; while (r.test("é😀a😀b")) seen.push(r.lastIndex); r.lastIndex = 99; return [seen, r.test("a"), r.lastIndex]; },
  insidePair: () => { const r = /[^,]+/g; r.lastIndex = 1; return [r.exec("😀a").index, "😀,😀😀".match(r), /(.+)\B/.exec("😀a")[1].length, /(.+)(.+)/.exec("😀")[1].length]; },
  sticky: () => { const r = /\d/y; r.lastIndex = 1; return ["a12".replace(r, "_"), r.lastIndex, "12a3".match(/\d/gy), "a1b".split(r), "a1".search(r)]; },
  matchAll: () => { const r = /(\d)(x)?/g; r.lastIndex = 1; return [[..."1😀2x3".matchAll(r)].map(m => [m.index, m[1], m[2] ?? null]), r.lastIndex, [..."😀".matchAll(/(?:)/gu)].length]; },
  empty: () => ["abc".match(/x*/g), "abc".replace(/b*/g, "-"), "".split(/x*/), "".split(/x/), "a,b;c".split(/([,;])/, 4)],
  loopCaptures: () => [/(z)((a+)?(b+)?(c))*/.exec("zaacbbbcac"), /(?:(a)|b)*/.exec("ab"), /(?:(?:"([^"]*)"|([^,]*)),)*/.exec('"a",,')].map(m => m.map(part => part ?? null)),
  emptyPasses: () => [/(a*)*/.exec("b"), /(a*)+/.exec("b"), /(.*)?/.exec(""), /(?:|a)*/.exec("aa"), /(a*?)+/.exec("aa")].map(m => m.map(part => part ?? null)),
  references: () => [/(a)?b\1c/.test("bc"), /\1(a)/.test("a"), /(a)?b\1+/.test("b"), /(a\1)+/.exec("aaa")[0], "aabccc".replace(/(.)\1+/g, "$1")],
  lenient: () => [/a{,2}]/.test("a{,2}]"), /[\w-.]+/.exec("a-b.c")[0], /\8\101\cJ/.test("8A\n"), /[^]/.test("\n"), /[]/.test("a"), /\s/.test("\u180e")],
  longLoop: () => { const text = "é😀 word ".repeat(40000), r = /[^\s]+/g; let count = 0, m; while ((m = r.exec(text))) count += m.index > 0 ? 1 : 0; return count; },
  longMatch: () => [/^(a|b)*$/.test("ab".repeat(500000)), /<([^]*?)>/.exec("<" + "é".repeat(300000) + ">")[1].length, ("é".repeat(50000) + "x").search(/x/)],
  statics: () => { /(b)(c)?(x)?/.test("abcd"); /z/.test("a"); for (const c of "xy".trimStart()); return [RegExp.$1, RegExp.$2, RegExp.$3, RegExp.$9, RegExp.lastMatch, RegExp["$&"], RegExp.input, RegExp.leftContext, RegExp["$'"], RegExp.lastParen]; },
  staticsOfStrings: () => ["a1b2".replace(/(\d)/g, () => RegExp.$1), ("x3y4".match(/(\d)/g), RegExp.$1), ("5,6".split(/(,)/), RegExp.leftContext)],
  bad: () => ["(", "[b-a]", "a**", "(?<a>)(?<a>)", "\\p{Nothing}", "\\-", "\\k<a>", "(?i)a"].map(text => { try { return new RegExp(text, "u").test(""); } catch (error) { return error.name; } }),
};
db.one.insertOne({_id: 1});
for (const [name, trial] of Object.entries(trials)) {
  const job = db.one.mapReduce(function () { emit(1, trial()); }, () => null, {out: {inline: 1}, scope: {trial}});
  const text = JSON.stringify(trial());
  print(name, text, JSON.stringify(job.results[0].value) === text);
}
