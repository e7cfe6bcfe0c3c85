#include "tests/support/random_jobs.h"

namespace docfold::testing {

const Grammar& document_grammar() {
  static const Grammar grammar({
      {'D', {{"'n': %N, 'm': %I, 's': %S, 't': %W, 'a': %A, 'o': %O, 'd': %T, 'v': %V"},
             {"'n': %N, 'm': %I, 's': %S, 't': %W, 'a': %A, 'o': %O, 'd': %T, 'v': %V", "'t': %W, 'm': %I, 'a': %A, 's': %S, 'd': %T, 'o': %O, 'n': %V"}}},
      {'I', {{"0", "1", "2", "3", "5", "-1", "-7", "40", "1000", "7.0"}}},
      {'N', {{"%I"}, {"%I", "%I", "0.1", "2.5", "-0.5", "1e21", "1e-7", "-0.0", "4503599627370497.0", "{'$numberLong': '12'}",
                      "{'$numberLong': '9007199254740993'}", "{'$numberDouble': 'NaN'}", "{'$numberDouble': 'Infinity'}", "123456.789"}}},
      {'W', {{"'a'", "'b'", "'c'", "'10'", "'2'", "'é'"}}},
      {'S', {{"%W", "''", "'one two  three'", "' Pad\\t'", "'a,b,,c.'", "'x1y22z333'", "'line\\nnext\\r\\n'", "'0x1F'", "' 12.50e1 '",
              "'Größe ΣΑΣ İ'", "'茶 綠茶\u3000紅茶'", "'a😀b 🚲'", "'～'", "'2020-02-29T12:00:00+0200'", "'Jan 2, 2020'", "'nul\\u0000end'", "'$1 $&'"}}},
      {'T', {{"{'$date': '2020-02-29T23:59:59.999Z'}", "{'$date': -1}", "{'$date': '2021-03-14T07:30:00Z'}", "{'$date': '1999-12-31T00:00:00Z'}"}}},
      {'A', {{"[]", "[%I, %I, %I]", "[%W, %W]"}, {"[%N, %I, %N, %I]", "[%V, %V]", "[%S, %W, %W]", "[%O, %O]", "[%A, %I]"}}},
      {'O', {{"{}", "{'x': %I, 'y': %I}"}, {"{'b': %I, '10': %I, '2': %N}", "{'x': %N, 'inner': %O}", "{'x': %V, 'length': 2}", "{'y': %A, 'x': %S}"}}},
      {'V', {{"null", "true", "false", "%I", "%W"},
             {"%N", "%S", "%A", "%O", "%T", "{'$oid': '5e0be1000000000000000001'}", "{'$numberDecimal': '2.50'}", "{'$undefined': true}", "{'$minKey': 1}",
              "{'$regex': 'a+', '$options': 'i'}", "{'$binary': 'AQID', '$type': '00'}", "{'$timestamp': {'t': 5, 'i': 2}}", "{'$symbol': 'sym'}",
              "{'$ref': 'other', '$id': 1}", "{'__proto__': 1, 'constructor': 2}", "{'$date': {'$numberLong': '9000000000000000'}}"}}},
  });
  return grammar;
}

const Grammar& expression_grammar() {
  static const Grammar grammar({
      {'I', {{"0", "1", "2", "3", "-1", "-2", "1.5", "100", "doc.m", "undefined"}}},
      {'N', {{"doc.n", "doc.m", "doc.m", "0", "1", "2", "(-3)", "0.5", "1e23", "doc.o.x", "rate"},
             {"(%N + %N)", "(%N - %V)", "(%N * %N)", "(%N / %N)", "(%N % %N)", "(%N ** 2)", "(%N | %N)", "(%N & 255)", "(%N ^ %N)", "(%N << %N)", "(%N >> 1)",
              "(%N >>> %N)", "(~%N)", "(- %V)", "(+ %V)", "Math.floor(%N)", "Math.round(%N)", "Math.abs(%V)", "Math.sqrt(%N)", "Math.sign(%N)",
              "Math.pow(%N, %N)", "Math.atan2(%N, %N)", "Math.min(%N, %N)", "Math.max(...%A)", "Math.max.apply(null, %A)", "Math.log(%N) * Math.PI",
              "Number(%V)", "parseInt(%S)", "parseInt(%V, 16)", "parseFloat(%S)", "%S.length", "%A.length", "%S.indexOf(%S)", "%S.indexOf('e', %I)",
              "%S.lastIndexOf(%S)", "%S.charCodeAt(%I)", "%S.search(%R)", "%S.localeCompare(%S)", "%A.indexOf(%V)", "%A.lastIndexOf(%V)", "Array.sum(%A)",
              "Array.avg(%A)", "Array.stdDev(%A)", "%A.reduce((x, y) => x + y, 0)", "%A.reduceRight((x, y, i) => x - i, 1)", "%A.findIndex(x => x > %N)",
              "%T.getTime()", "%T.getUTCMonth()", "%T.getFullYear()", "%T.getDay()", "%T.getHours()", "%T.getTimezoneOffset()", "(%T - %T)",
              "Date.UTC(%N, %I, %I)", "Date.parse(%S)", "new Set(%A).size", "NumberLong(doc.m).toNumber()", "twice(%N)", "tools.half(%N)", "factorial(doc.m % 8)",
              "(%B ? %N : %N)", "[%N, %N].push(%V, 1)", "Number.MAX_SAFE_INTEGER"}}},
      {'S', {{"doc.s", "doc.s", "doc.t", "''", "' '", "'a'", "'b,a'", "'é😀'"},
             {"(%S + %V)", "(%V + %S)", "String(%V)", "`${%V}-${%N}`", "(typeof %V)", "%S.toLowerCase()", "%S.toUpperCase()", "%S.trim()", "%S.trimStart()",
              "%S.trimEnd()", "%S.slice(%I)", "%S.slice(%I, %I)", "%S.substring(%I, %I)", "%S.substr(%I, %I)", "%S.charAt(%I)", "%S.padStart(5, %S)",
              "%S.padEnd(%I)", "%S.repeat(2)", "%S.concat(%V, 1)", "%S.replace(%R, %S)", "%S.replace(%S, %S)", "%S.replace(%R, '[$&|$1|$$]')",
              "%S.replace(%R, (all, x) => x + all.length)", "%S.replaceAll(%S, '-')", "%A.join(%S)", "%A.join()", "%A.toString()", "Number(%N).toFixed(%I)",
              "Number(%N).toPrecision(3)", "Number(%N).toString(16)", "%T.toISOString()", "%T.toDateString()", "%T.toUTCString()", "String(%T)",
              "JSON.stringify(%V)", "String.fromCharCode(%N, 233)", "hex_md5(%S)", "ObjectId('5e0be1000000000000000001').str"}}},
      {'R', {{"/a/", "/\\s+/", "/\\s+/g", "/[\\s,.]+/", "/(\\d+)/g", "/^\\w+/", "/\\w+$/gm", "/^/gm", "/./g", "/[^a-z]/gi", "/[^,]+/g", "/(a)|(b)/", "/x*/g",
              "/\\b/g", "/\\S+/g", "/(?:e|o){1,2}/g", "/e(?=\\s)/", "/é|茶/g", "/\\W/", "/,?/", "/(\\w)(\\w)?/g", "/[\\S]/g", "/t.*?e/i", "new RegExp(doc.t, 'g')", "pattern"}}},
      {'A', {{"doc.a", "doc.a", "[]", "[3, 1, 2]", "[doc.n, doc.m, 10, 9]", "list"},
             {"[%V, %V]", "[...%A, %V]", "[...%S]", "%A.slice(%I, %I)", "%A.concat(%V, %A)", "%A.map((x, i) => x + i)", "%A.map(Number)", "%A.filter(Boolean)",
              "%A.filter(function (x) { return x > %N; })", "%A.slice().sort()", "%A.slice().sort((x, y) => y - x)", "%A.slice().sort((x, y) => x > y)",
              "%A.slice().reverse()", "%A.slice().splice(%I, %I)", "%A.flat()", "%A.flatMap(x => [x, x])", "%S.split(%S)", "%S.split(%R)", "%S.split(%R, 2)",
              "(%S.match(%R) || [])", "(%R.exec(%S) || [])", "Object.keys(%O)", "Object.values(%O)", "Object.entries(%O)", "Array.from(new Set(%A))",
              "Array.from({length: 3}, (_, i) => i * %N)", "[...new Map(Object.entries(%O)).values()]", "new Array(3).fill(%V)", "Array.unique(%A)",
              "Array.prototype.concat.apply([], %A)", "Array.from(%A.entries())", "((...all) => all)(%V, %V)"}}},
      {'O', {{"doc.o", "doc.o", "({})", "({x: 1, y: 'b'})", "table"},
             {"({x: %V, y: %V})", "({b: 1, [%S]: %V, 1: %N})", "({...%O, x: %V})", "Object.assign({}, %O, %O)", "Object.fromEntries(Object.entries(%O))", "doc"}}},
      {'T', {{"doc.d"}, {"new Date(%N)", "new Date(%T)", "new Date(%S)", "new Date(2020, %N, %I)", "new Date(%N, 1, 30, 25)", "ISODate('2020-01-31')",
                         "(d => (d.setHours(0, 0, 0, 0), d))(new Date(%T))", "(d => (d.setUTCMonth(%N), d))(new Date(%T))", "(d => (d.setDate(%N), d))(new Date(%T))"}}},
      {'B', {{"true", "false", "(doc.m > 1)"},
             {"(%V < %V)", "(%S >= %S)", "(%N <= %N)", "(%V == %V)", "(%V === %V)", "(%V != %V)", "(!%V)", "(%B && %B)", "(%S in %O)", "%O.hasOwnProperty(%S)",
              "%R.test(%S)", "%S.startsWith(%S)", "%S.endsWith(%S)", "%S.includes(%S)", "%A.includes(%V)", "%A.some(x => x == %V)", "%A.every(x => x)",
              "Array.isArray(%V)", "isNaN(%V)", "Number.isInteger(%V)", "(%V instanceof Date)", "(%V instanceof Object)", "(%V instanceof NumberLong)",
              "Array.contains(%A, %V)", "(doc.o === doc.o)", "new Set(%A).has(%V)"}}},
      {'V', {{"doc.v", "doc.v", "doc.missing", "null", "%N", "%S"},
             {"%N", "%S", "%A", "%O", "%T", "%B", "%A[%I]", "%S[%I]", "%O[%S]", "%O.x", "%V?.x", "%V?.[0]", "(%V ?? %V)", "(%V || %V)", "(%V && %V)", "%A.at(%I)",
              "%A.find(x => x > 1)", "%A.slice().pop()", "%A.slice().shift()", "NumberInt(%N)", "(void %V)", "(%V, %V)"}}},
      {'X', {{"acc.push(%V);", "acc[%I] = %V;", "acc.unshift(%N);"},
             {"%X %X", "if (%B) { %X } else { %X }", "for (var i = 0; i < 3; i++) { if (i == doc.m) continue; acc.push(i); %X }",
              "for (const item of %A) { if (!item) break; acc.push(item); }", "for (var name in %O) acc.push(name);", "for (var name in %A) acc.push(name);",
              "{ let k = 3; while (k--) { acc.push(k); } }", "{ let k = 0; do { acc.push(++k); } while (k < doc.m % 4); }",
              "switch (%V) { case 1: %X case 'a': %X break; default: %X case null: acc.push('fell'); }", "try { %X } catch (e) { acc.push('caught'); } finally { %X }",
              "outer: for (const x of [1, 2]) { for (const y of [1, 2]) { if (y == doc.m) continue outer; if (x == doc.m) break outer; acc.push(x * y); } }",
              "{ const {x = %V, ...rest} = %O; acc.push(x, rest); }", "{ const [p, q = 5, ...more] = %A; acc.push(q, p, more); }",
              "{ const o = {...%O}; o[%S] = %V; delete o.x; o.y += %V; o.z ||= 4; o.z++; acc.push(o); }", "doc.o.x = %V; acc.push(doc.o);",
              "{ const before = acc; acc = acc.concat(%V); before.push(1); acc.push(before.length); }", "acc.length = 1;", "acc.splice(%I, %I, %V);",
              "{ let s = %S; for (let k = 0; k < 9; k++) s += 'abcdefgh' + k; const t = s + 'x', u = s + 'y'; acc.push(t, u); }",
              "{ const m = new Map(); for (const x of %A) m.set(x, (m.get(x) || 0) + 1); m.delete(1); m.forEach((n, x) => acc.push(x, n)); }",
              "{ let count = 0; const next = () => ++count; next(); acc.push(next(), count); }", "total = 0; for (j in %O) total += j.length; acc.push(total);",
              "{ const r = /\\w/g; let m; while ((m = r.exec(%S)) && acc.length < 9) acc.push(m[0]); }", "if (%B) throw new Error('no');",
              "{ const o = {k: 1}; emit('copy', o); o.k = %V; emit('copy', o); }"}}},
  });
  return grammar;
}

const Grammar& job_grammar() {
  static const Grammar grammar({
      {'K', {{"this.t", "this.t", "this.m", "this.m % 3", "'all'", "this.v", "this.n", "{t: this.t, big: this.m > 2}", "this.d", "this._id", "[this.t]"}}},
      {'N', {{"1", "this.m", "this.m", "this.m * 2", "this.m", "this.n", "this.m / 4", "this._id", "this._id * 1e14", "this._id == 17 ? 0.1 : 1", "this._id == 30 ? 'x' : 2"}}},
      {'E', {{"emit(%K, {n: %N, m: %N, tag: this.t, list: this.a, by: this.o, any: this.v});"}}},
      {'M', {{"function () { %E }", "function () { %E if (this.m > 1) %E }", "function () { this.a.forEach(() => { %E }); }", "function () { for (var name in this.o) %E }"}}},
      // Updates of `r` from the value `v`.
      {'U', {{"r.n += v.n;", "r.n = r.n + v.n * v.m;", "r.count++;", "r.lo = Math.min(r.lo, v.n);", "r.hi = Math.max(v.m, r.hi);", "if (v.n < r.lo) r.lo = v.n;",
              "if (r.hi <= v.m) { r.hi = v.m; }", "r.list.push(v.any);", "r.list = r.list.concat(v.list);", "r.list.push(...v.list);", "r.list.push({t: v.tag, n: v.n});",
              "r.by[v.tag] = (r.by[v.tag] || 0) + v.n;", "r.by[v.m] = (r.by[v.m] ?? 0) + 1;", "if (!r.by[v.tag]) r.by[v.tag] = 0; r.by[v.tag] += v.m;",
              "if (r.by[v.tag]) r.by[v.tag] += 1; else r.by[v.tag] = 1;", "for (var name in v.by) r.by[name] = (r.by[name] || 0) + v.by[name];",
              "v.list.forEach(function (item) { r.list.push(item); });", "v.list.forEach(item => r.count += 1);", "r.text += v.tag;", "r.text += v.m;",
              "var square = v.m * v.m; r.n += square;", "for (var j = 0; j < v.list.length; j++) r.count += j;", "r.n += v.by.inner?.x ?? 1;",
              "r.n = r.n * 0.5 + v.m;", "r.n += r.count;", "r.last = v.any;", "r.n = Math.min(r.n, v.m);", "r[v.tag] = (r[v.tag] || 0) + 1;", "r.n += twice(v.m);",
              "if (r.list.indexOf(v.tag) < 0) r.list.push(v.tag);", "r.list.push(v); r.list.push(v);", "if (v.m > 0) var kept = v.m; r.n += kept;"},
             {"%U %U", "%U %U", "if (v.m > 1) { %U }", "if (v.tag < 'b') { %U } else { %U }"}}},
      {'I', {{"{n: 0, count: 0, lo: Infinity, hi: -Infinity, list: [], by: {}, text: ''}", "{n: 0, count: 0, lo: 9, hi: 0, list: [key], by: {b: 1}, text: ''}",
              "{n: 0.1, count: values.length, lo: values[0].n, hi: null, list: [], by: {}, text: 0}",
              "Object.assign(values[0], {count: 1, lo: 0, hi: 0, list: [], by: {}, text: ''})"}}},
      {'L', {{"values.forEach(function (v) { %U });", "values.forEach(v => { if (v.m == 2) return; %U });", "for (const v of values) { %U }",
              "for (var i = 0; i < values.length; i++) { var v = values[i]; %U }", "for (let i = 1, n = values.length; i < n; ++i) { const v = values[i]; %U }",
              "for (i in values) { v = values[i]; %U }", "values.slice(1).forEach(v => { %U });", "r = values.reduce((r, v) => { %U return r; }, r);",
              "for (const v of values) { if (v.m == 5) break; %U }", "values.forEach((v, i) => { r.count += i; %U });",
              "for (var i = values.length - 1; i >= 0; i--) { var v = values[i]; %U }", "for (const v of values) { %U } for (const v of values) { %U }",
              "for (const v of values) { if (v.m == 40) return 'early'; %U }"}}},
      {'Z', {{"return r;", "return r;", "r.mean = r.n / values.length; return r;", "return [r.n, r.by, r.list.length];", "r.list.forEach(x => { if (x && x.tag) x.m++; }); return r;"}}},
      {'R', {{"function (key, values) { return values.length; }", "(key, values) => Array.sum(values.map(v => v.n))", "(key, values) => Array.avg(values.map(v => v.m))",
              "(key, values) => Math.max(...values.map(v => v.n))", "(key, values) => ({low: Math.min.apply(null, values.map(v => v.m)), first: values[0]})",
              "(key, values) => values.reduce((a, b) => a + b.n, 0)", "(key, values) => values.map(v => v.m).reduce((a, b) => a + b)",
              "(key, values) => values.reduce((a, b) => ({n: a.n + b.n}))", "(key, values) => values.sort((a, b) => a.m - b.m).slice(0, 3)",
              "function (key, values) { const seen = new Set(); for (const {tag} of values) seen.add(tag); return [...seen]; }"},
             {"function (key, values) { var r = %I; %L %Z }"}}},
      {'F', {{"", "", "", "(key, value) => [key, value]", "function (key, value) { if (value && value.n) value.n *= 2; return value; }", "function () {}"}}},
  });
  return grammar;
}

}  // namespace docfold::testing
