// Ten jobs over the `loans` of generate.py, to show the speed of work that the engine was not tuned on. Whoever profiles
// them should replace them. The file loads in both shells, after jobs.js, and each reducer can take its own output.
(function () {
  const sum = function (key, values) { return Array.sum(values); };
  const total = (key, value) => ({$group: {_id: key, value: {$sum: value}}});
  const viaChannel = name => ({$sum: {$cond: [{$eq: ["$channel", name]}, 1, 0]}});

  const unseen = {
    genre_decades: {
      map: function () { emit({genre: this.book.genre, decade: this.book.year - this.book.year % 10}, 1); },
      reduce: sum,
      pipeline: [total({genre: "$book.genre", decade: {$subtract: ["$book.year", {$mod: ["$book.year", 10]}]}}, 1)]
    },
    days_out: {
      map: function () {
        if (!this.returned) return;
        emit(this.branch, {days: (this.returned - this.borrowed) / 86400000, loans: 1});
      },
      reduce: function (key, values) {
        var all = {days: 0, loans: 0};
        values.forEach(function (value) {
          all.days += value.days;
          all.loans += value.loans;
        });
        return all;
      },
      finalize: function (key, all) { return all.days / all.loans; },
      pipeline: [{$match: {returned: {$exists: true}}},
                 {$group: {_id: "$branch", value: {$avg: {$divide: [{$subtract: ["$returned", "$borrowed"]}, 86400000]}}}}]
    },
    member_fines: {
      map: function () { if (this.fine > 0) emit(this.member, this.fine); },
      reduce: function (key, values) { return values.reduce((a, b) => a + b, 0); },
      pipeline: [{$match: {fine: {$gt: 0}}}, total("$member", "$fine")]
    },
    subject_pages: {
      map: function () {
        for (var i = 0; i < this.subjects.length; i++) emit(this.subjects[i], {loans: 1, pages: this.book.pages});
      },
      reduce: function (key, values) {
        var loans = 0, pages = 0;
        for (var i = 0; i < values.length; i++) {
          loans += values[i].loans;
          pages += values[i].pages;
        }
        return {loans: loans, pages: pages};
      },
      pipeline: [{$unwind: "$subjects"}, {$group: {_id: "$subjects", loans: {$sum: 1}, pages: {$sum: "$book.pages"}}}]
    },
    monthly_channels: {
      map: function () {
        var counts = {app: 0, desk: 0, kiosk: 0};
        counts[this.channel] = 1;
        emit(this.borrowed.toISOString().substring(0, 7), counts);
      },
      reduce: function (key, values) {
        var all = {app: 0, desk: 0, kiosk: 0};
        for (const counts of values) for (const channel in counts) all[channel] += counts[channel];
        return all;
      },
      pipeline: [{$group: {_id: {$dateToString: {date: "$borrowed", format: "%Y-%m"}}, app: viaChannel("app"),
                           desk: viaChannel("desk"), kiosk: viaChannel("kiosk")}}]
    },
    thickest_book: {
      map: function () { emit(this.branch, {pages: this.book.pages, isbn: this.book.isbn}); },
      reduce: function (key, values) { return values.reduce((best, book) => book.pages > best.pages ? book : best); },
      finalize: function (key, book) { return book.pages; },
      pipeline: [{$group: {_id: "$branch", book: {$max: {pages: "$book.pages", isbn: "$book.isbn"}}}},
                 {$project: {value: "$book.pages"}}]
    },
    branch_members: {
      map: function () { emit(this.branch, {members: [this.member]}); },
      reduce: function (key, values) {
        var seen = {};
        values.forEach(function (value) { value.members.forEach(function (member) { seen[member] = true; }); });
        return {members: Object.keys(seen)};
      },
      finalize: function (key, value) { return value.members.length; },
      pipeline: [{$group: {_id: "$branch", members: {$addToSet: "$member"}}}, {$project: {value: {$size: "$members"}}}]
    },
    renewal_kinds: {
      map: function () {
        var kind = "often";
        if (this.renewals === 0) kind = "never";
        else if (this.renewals < 3) kind = "some";
        emit(kind, 1);
      },
      reduce: sum,
      pipeline: [total({$cond: [{$eq: ["$renewals", 0]}, "never", {$cond: [{$lt: ["$renewals", 3]}, "some", "often"]}]}, 1)]
    },
    late_by_weekday: {
      map: function () { emit(this.borrowed.getUTCDay(), {late: this.fine ? 1 : 0, all: 1}); },
      reduce: function (key, values) { return values.reduce((a, b) => ({late: a.late + b.late, all: a.all + b.all})); },
      finalize: function (key, counts) { return counts.late / counts.all; },
      pipeline: [{$group: {_id: {$subtract: [{$dayOfWeek: "$borrowed"}, 1]}, value: {$avg: {$cond: ["$fine", 1, 0]}}}}]
    },
    shelf_life: {
      map: function () { emit(this.book.isbn, {first: this.borrowed, last: this.borrowed}); },
      reduce: function (key, values) {
        var span = values[0];
        values.forEach(function (value) {
          if (value.first < span.first) span.first = value.first;
          if (value.last > span.last) span.last = value.last;
        });
        return span;
      },
      finalize: function (key, span) { return span.last - span.first; },
      pipeline: [{$group: {_id: "$book.isbn", first: {$min: "$borrowed"}, last: {$max: "$borrowed"}}},
                 {$project: {value: {$subtract: ["$last", "$first"]}}}]
    }
  };
  for (const name in unseen) jobs[name] = Object.assign({input: "loans"}, unseen[name]);
})();
