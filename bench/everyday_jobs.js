// Jobs as people write them, in many styles, over the `orders` of generate.py. Each has the pipeline that a MongoDB user
// would write instead. The file loads in both shells, after jobs.js.
//
// MongoDB feeds a reducer its own output, so these reducers can all take that.
(function () {
  const sum = function (key, values) { return Array.sum(values); };
  const count = key => ({$group: {_id: key, value: {$sum: 1}}});
  const items = {$unwind: "$items"};
  const worth = {$multiply: ["$items.qty", "$items.cents"]};

  const everyday = {
    while_loop: {
      map: function () { emit(this.customer.country, this.total); },
      reduce: function (key, values) {
        var i = 0, total = 0;
        while (i < values.length) total += values[i++];
        return total;
      },
      pipeline: [{$group: {_id: "$customer.country", value: {$sum: "$total"}}}]
    },
    backward_loop: {
      map: function () { for (var i = this.items.length - 1; i >= 0; i--) emit(this.items[i].sku, this.items[i].qty); },
      reduce: function (key, values) {
        var total = 0;
        for (var i = values.length; i--;) total += values[i];
        return total;
      },
      pipeline: [items, {$group: {_id: "$items.sku", value: {$sum: "$items.qty"}}}]
    },
    do_while: {
      map: function () {
        var digits = 0, rest = this.customer.id;
        do { digits++; rest = Math.floor(rest / 10); } while (rest > 0);
        emit(digits, 1);
      },
      reduce: function (key, values) { var n = 0; for (var i = 0, len = values.length; i < len; ++i) { n = n + values[i]; } return n; },
      pipeline: [count({$strLenBytes: {$toString: "$customer.id"}})]
    },
    for_of: {
      map: function () { for (const {category, qty, cents} of this.items) emit(category, {qty, cents: qty * cents}); },
      reduce: function (key, values) {
        let qty = 0, cents = 0;
        for (const value of values) { qty += value.qty; cents += value.cents; }
        return {qty, cents};
      },
      pipeline: [items, {$group: {_id: "$items.category", qty: {$sum: "$items.qty"}, cents: {$sum: worth}}}]
    },
    leaked_globals: {
      map: function () { for (i in this.tags) { tag = this.tags[i]; emit(tag, {count: 1}); } },
      reduce: function (key, values) { total = 0; for (i = 0; i < values.length; i++) total += values[i].count; return {count: total}; },
      pipeline: [{$unwind: "$tags"}, count("$tags")]
    },
    reduce_callback: {
      map: function () { emit(this.status, this.items.reduce((cents, item) => cents + item.qty * item.cents, 0)); },
      reduce: function (key, values) { return values.reduce((a, b) => a + b); },
      pipeline: [{$group: {_id: "$status", value: {$sum: {$sum: {$map: {input: "$items", in: {$multiply: ["$$this.qty", "$$this.cents"]}}}}}}}]
    },
    reduce_to_object: {
      map: function () { emit(this.customer.city, {orders: 1, lines: this.items.length}); },
      reduce: function (key, values) {
        return values.reduce((all, one) => ({orders: all.orders + one.orders, lines: all.lines + one.lines}), {orders: 0, lines: 0});
      },
      pipeline: [{$group: {_id: "$customer.city", orders: {$sum: 1}, lines: {$sum: {$size: "$items"}}}}]
    },
    filter_and_map: {
      map: function () { this.items.filter(item => item.qty > 2).map(item => item.category).forEach(name => emit(name, {n: 1})); },
      reduce: function (key, values) { return {n: Array.sum(values.map(function (value) { return value.n; }))}; },
      pipeline: [items, {$match: {"items.qty": {$gt: 2}}}, count("$items.category")]
    },
    from_first_value: {
      map: function () { emit(this.customer.id, {orders: 1, least: this.total, most: this.total}); },
      reduce: function (key, values) {
        var a = values[0];
        for (var i = 1; i < values.length; i++) {
          var b = values[i];
          a.orders += b.orders;
          a.least = Math.min(a.least, b.least);
          a.most = Math.max(a.most, b.most);
        }
        return a;
      },
      pipeline: [{$group: {_id: "$customer.id", orders: {$sum: 1}, least: {$min: "$total"}, most: {$max: "$total"}}}]
    },
    latest: {
      map: function () { emit(this.customer.id, {at: this.at, status: this.status}); },
      reduce: function (key, values) {
        var latest = values[0];
        values.forEach(function (value) { if (value.at > latest.at) latest = value; });
        return latest;
      },
      pipeline: [{$group: {_id: "$customer.id", value: {$max: {at: "$at", status: "$status"}}}}]
    },
    tally: {
      map: function () { var counts = {}; counts[this.status] = 1; emit(this.customer.country, counts); },
      reduce: function (key, values) {
        var merged = {};
        values.forEach(function (counts) { for (var name in counts) merged[name] = (merged[name] || 0) + counts[name]; });
        return merged;
      },
      finalize: function (key, counts) { return Object.keys(counts).sort().map(function (name) { return counts[name]; }); },
      pipeline: [count({country: "$customer.country", status: "$status"}), {$sort: {_id: 1}},
                 {$group: {_id: "$_id.country", value: {$push: "$value"}}}]
    },
    tally_by_keys: {
      map: function () { emit(this.status, {[this.customer.country]: this.items.length}); },
      reduce: function (key, values) {
        const merged = {};
        for (const counts of values) {
          for (const name of Object.keys(counts)) {
            if (!merged.hasOwnProperty(name)) merged[name] = 0;
            merged[name] += counts[name];
          }
        }
        return merged;
      },
      finalize: function (key, counts) { return Math.max(...Object.keys(counts).map(name => counts[name])); },
      pipeline: [{$group: {_id: {status: "$status", country: "$customer.country"}, n: {$sum: {$size: "$items"}}}},
                 {$group: {_id: "$_id.status", value: {$max: "$n"}}}]
    },
    distinct_by_object: {
      map: function () { var seen = {}; seen[this.customer.city] = true; emit(this.items[0].sku, seen); },
      reduce: function (key, values) {
        var seen = {};
        for (var i = 0; i < values.length; i++) Object.keys(values[i]).forEach(function (city) { seen[city] = true; });
        return seen;
      },
      finalize: function (key, seen) { return Object.keys(seen).length; },
      pipeline: [{$group: {_id: {$arrayElemAt: ["$items.sku", 0]}, seen: {$addToSet: "$customer.city"}}}, {$project: {value: {$size: "$seen"}}}]
    },
    distinct_by_set: {
      map: function () { emit(this.customer.city, {tags: this.tags}); },
      reduce: function (key, values) {
        const tags = new Set();
        values.forEach(value => value.tags.forEach(tag => tags.add(tag)));
        return {tags: Array.from(tags)};
      },
      finalize: function (key, value) { return new Set(value.tags).size; },
      pipeline: [{$unwind: "$tags"}, {$group: {_id: "$customer.city", tags: {$addToSet: "$tags"}}}, {$project: {value: {$size: "$tags"}}}]
    },
    distinct_by_index_of: {
      map: function () { emit(this.customer.id, {states: [this.status]}); },
      reduce: function (key, values) {
        var states = [];
        values.forEach(function (value) {
          value.states.forEach(function (state) { if (states.indexOf(state) === -1) states.push(state); });
        });
        return {states: states};
      },
      pipeline: [{$group: {_id: "$customer.id", states: {$addToSet: "$status"}}}]
    },
    top_three: {
      map: function () { emit(this.customer.city, {top: [this.total]}); },
      reduce: function (key, values) {
        var all = [];
        values.forEach(function (value) { all = all.concat(value.top); });
        all.sort(function (a, b) { return b - a; });
        return {top: all.slice(0, 3)};
      },
      pipeline: [{$sort: {total: -1}}, {$group: {_id: "$customer.city", top: {$push: "$total"}}}, {$project: {top: {$slice: ["$top", 3]}}}]
    },
    variance_by_squares: {
      map: function () { emit(this.customer.country, {n: 1, sum: this.total, squares: Math.pow(this.total, 2)}); },
      reduce: function (key, values) {
        var result = {n: 0, sum: 0, squares: 0};
        values.forEach(function (value) { ["n", "sum", "squares"].forEach(function (name) { result[name] += value[name]; }); });
        return result;
      },
      finalize: function (key, r) { return Math.sqrt(r.squares / r.n - (r.sum / r.n) * (r.sum / r.n)); },
      pipeline: [{$group: {_id: "$customer.country", value: {$stdDevPop: "$total"}}}]
    },
    variance_by_merging: {
      map: function () { emit(this.status, {sum: this.total, count: 1, diff: 0}); },
      reduce: function (key, values) {
        var a = values[0];
        for (var i = 1; i < values.length; i++) {
          var b = values[i], delta = a.sum / a.count - b.sum / b.count;
          a.diff += b.diff + delta * delta * (a.count * b.count) / (a.count + b.count);
          a.sum += b.sum;
          a.count += b.count;
        }
        return a;
      },
      finalize: function (key, value) { return Math.sqrt(value.diff / value.count); },
      pipeline: [{$group: {_id: "$status", value: {$stdDevPop: "$total"}}}]
    },
    day_as_date: {
      map: function () { emit(new Date(Date.UTC(this.at.getUTCFullYear(), this.at.getUTCMonth(), this.at.getUTCDate())), 1); },
      reduce: sum,
      pipeline: [count({$dateFromParts: {year: {$year: "$at"}, month: {$month: "$at"}, day: {$dayOfMonth: "$at"}}})]
    },
    hour_by_setters: {
      map: function () { var hour = new Date(this.at.getTime()); hour.setMinutes(0); hour.setSeconds(0, 0); emit(hour, 1); },
      reduce: sum,
      pipeline: [count({$subtract: ["$at", {$mod: [{$toLong: "$at"}, 3600000]}]})]
    },
    month_as_text: {
      map: function () {
        function pad(n) { return n < 10 ? "0" + n : n; }
        emit(this.at.getFullYear() + "-" + pad(this.at.getMonth() + 1), this.items.length);
      },
      reduce: sum,
      pipeline: [{$group: {_id: {$dateToString: {date: "$at", format: "%Y-%m"}}, value: {$sum: {$size: "$items"}}}}]
    },
    day_from_iso: {
      map: function () { emit(`${this.at.toISOString().split("T")[0]}/${this.status.toUpperCase()}`, 1); },
      reduce: sum,
      pipeline: [count({$concat: [{$dateToString: {date: "$at", format: "%Y-%m-%d"}}, "/", {$toUpper: "$status"}]})]
    },
    joined_text: {
      map: function () { emit(this.customer.id, this.items[0].sku); },
      reduce: function (key, values) { return values.join(","); },
      finalize: function (key, text) { return text.length; },
      pipeline: [{$group: {_id: "$customer.id", all: {$push: {$arrayElemAt: ["$items.sku", 0]}}}},
                 {$project: {value: {$reduce: {input: "$all", initialValue: -1, in: {$add: ["$$value", 1, {$strLenCP: "$$this"}]}}}}}]
    },
    mail_domain: {
      map: function () { var found = /@([\w.-]+)$/.exec(this.customer.email); if (found) emit(found[1].toLowerCase(), 1); },
      reduce: sum,
      pipeline: [count({$toLower: {$arrayElemAt: [{$split: ["$customer.email", "@"]}, 1]}})]
    },
    helper_in_scope: {
      scope: {step: 50, bucket: function (amount) { return Math.floor(amount / step) * step; }},
      map: function () { emit(bucket(this.total), 1); },
      reduce: sum,
      pipeline: [count({$multiply: [{$floor: {$divide: ["$total", 50]}}, 50]})]
    },
    table_in_scope: {
      scope: {rates: {DE: 19, FR: 20, JP: 10}},
      map: function () { emit(this.status, this.customer.country in rates ? rates[this.customer.country] : 0); },
      reduce: sum,
      pipeline: [{$group: {_id: "$status", value: {$sum: {$arrayElemAt: [[19, 20, 10, 0], {$indexOfArray: [["DE", "FR", "JP"], "$customer.country"]}]}}}}]
    },
    recursion: {
      map: function () {
        var depth = function (part) { return part.within ? 1 + depth(part.within) : 1; };
        emit(depth(this.shelf), 1);
      },
      reduce: sum,
      pipeline: [count({$cond: ["$shelf.within.within", 3, {$cond: ["$shelf.within", 2, 1]}]})]
    },
    schema: {
      map: function () { for (var name in this) if (this.hasOwnProperty(name)) emit(name, 1); },
      reduce: sum,
      pipeline: [{$project: {field: {$objectToArray: "$$ROOT"}}}, {$unwind: "$field"}, count("$field.k")]
    },
    long_fields: {
      map: function () { emit(this.warehouse, {grams: this.grams.toNumber(), most: this.grams + 0}); },
      reduce: function (key, values) {
        return {grams: Array.sum(values.map(v => v.grams)), most: Math.max.apply(null, values.map(v => v.most))};
      },
      pipeline: [{$group: {_id: "$warehouse", grams: {$sum: "$grams"}, most: {$max: "$grams"}}}]
    },
    non_ascii: {
      map: function () { this.note.trim().split(" ").forEach(function (word) { emit(word.charAt(0), word.length); }); },
      reduce: sum,
      pipeline: [{$project: {word: {$split: [{$trim: {input: "$note"}}, " "]}}}, {$unwind: "$word"},
                 {$group: {_id: {$substrCP: ["$word", 0, 1]}, value: {$sum: {$strLenCP: "$word"}}}}]
    },
    missing_fields: {
      map: function () {
        if (typeof this.rating === "undefined" || this.rating === null) return;
        emit((this.coupon && this.coupon.code) || "none", {stars: this.rating, count: 1});
      },
      reduce: function (key, values) {
        var result = {stars: 0, count: 0};
        for (var idx = 0; idx < values.length; idx++) { result.stars += values[idx].stars; result.count += values[idx].count; }
        return result;
      },
      finalize: function (key, value) { value.mean = value.stars / value.count; return value; },
      pipeline: [{$match: {rating: {$ne: null}}},
                 {$group: {_id: {$ifNull: ["$coupon.code", "none"]}, stars: {$sum: "$rating"}, count: {$sum: 1}, mean: {$avg: "$rating"}}}]
    },
    switch_statement: {
      map: function () {
        var row = {open: 0, closed: 0};
        switch (this.status) {
          case "new": case "paid": row.open = 1; break;
          default: row.closed = 1;
        }
        emit({country: this.customer.country, weekday: this.at.getUTCDay() + 1}, row);
      },
      reduce: function (key, values) {
        return values.reduce(function (total, row) { total.open += row.open; total.closed += row.closed; return total; }, {open: 0, closed: 0});
      },
      pipeline: [{$addFields: {open: {$in: ["$status", ["new", "paid"]]}}},
                 {$group: {_id: {country: "$customer.country", weekday: {$dayOfWeek: "$at"}},
                           open: {$sum: {$cond: ["$open", 1, 0]}}, closed: {$sum: {$cond: ["$open", 0, 1]}}}}]
    },
    pairs: {
      map: function () {
        var tags = this.tags.slice().sort();
        for (var i = 0; i < tags.length; i++) for (var j = i + 1; j < tags.length; j++) emit({a: tags[i], b: tags[j]}, 1);
      },
      reduce: sum,
      pipeline: [{$project: {a: "$tags", b: "$tags"}}, {$unwind: "$a"}, {$unwind: "$b"}, {$match: {$expr: {$lt: ["$a", "$b"]}}},
                 count({a: "$a", b: "$b"})]
    },
    json_key: {
      map: function () { emit(JSON.stringify([this.status, this.customer.country]), 1); },
      reduce: sum,
      pipeline: [count({$concat: ['["', "$status", '","', "$customer.country", '"]']})]
    }
  };
  for (const name in everyday) jobs[name] = Object.assign({input: "orders"}, everyday[name]);
})();
