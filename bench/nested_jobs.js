// The five questions of ClickHouse's JSONBench, over the `bluesky` of generate.py. The file loads in both shells, after
// jobs.js, and each reducer can take its own output.
//
// A job cannot rank its keys, so two of them write every user, and the stages of `ranking` then keep the first three.
(function () {
  const sum = function (key, values) { return Array.sum(values); };
  const created = {kind: "commit", "commit.operation": "create"};
  const posts = {$match: Object.assign({"commit.collection": "app.bsky.feed.post"}, created)};
  const feed = ["app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.feed.like"];
  const firstThree = direction => [{$sort: {value: direction, _id: 1}}, {$limit: 3}];

  const nested = {
    event_types: {
      map: function () { emit(this.commit ? this.commit.collection : null, 1); },
      reduce: sum,
      pipeline: [{$group: {_id: "$commit.collection", value: {$sum: 1}}}]
    },
    event_users: {
      map: function () {
        if (this.kind !== "commit" || this.commit.operation !== "create") return;
        var users = {};
        users[this.did] = true;
        emit(this.commit.collection, {count: 1, users: users});
      },
      reduce: function (key, values) {
        var result = {count: 0, users: {}};
        values.forEach(function (value) {
          result.count += value.count;
          for (var did in value.users) result.users[did] = true;
        });
        return result;
      },
      finalize: function (key, value) { return {count: value.count, users: Object.keys(value.users).length}; },
      pipeline: [{$match: created}, {$group: {_id: "$commit.collection", count: {$sum: 1}, users: {$addToSet: "$did"}}},
                 {$project: {count: 1, users: {$size: "$users"}}}]
    },
    busy_hours: {
      scope: {feed: feed},
      map: function () {
        if (this.kind === "commit" && this.commit.operation === "create" && feed.indexOf(this.commit.collection) >= 0)
          emit({event: this.commit.collection, hour: new Date(this.time_us / 1000).getUTCHours()}, 1);
      },
      reduce: sum,
      pipeline: [{$match: Object.assign({"commit.collection": {$in: feed}}, created)},
                 {$group: {_id: {event: "$commit.collection", hour: {$hour: {$toDate: {$divide: ["$time_us", 1000]}}}},
                           value: {$sum: 1}}}]
    },
    first_posters: {
      map: function () {
        if (this.kind === "commit" && this.commit.operation === "create" && this.commit.collection === "app.bsky.feed.post")
          emit(this.did, Number(this.time_us));
      },
      reduce: function (key, values) { return Math.min.apply(null, values); },
      ranking: firstThree(1),
      pipeline: [posts, {$group: {_id: "$did", value: {$min: "$time_us"}}}].concat(firstThree(1))
    },
    longest_active: {
      map: function () {
        var commit = this.commit;
        if (this.kind !== "commit" || commit.operation !== "create" || commit.collection !== "app.bsky.feed.post") return;
        var time = Number(this.time_us);
        emit(this.did, {first: time, last: time});
      },
      reduce: function (key, values) {
        var span = {first: Infinity, last: -Infinity};
        values.forEach(function (value) {
          span.first = Math.min(span.first, value.first);
          span.last = Math.max(span.last, value.last);
        });
        return span;
      },
      finalize: function (key, span) { return span.last - span.first; },
      ranking: firstThree(-1),
      pipeline: [posts, {$group: {_id: "$did", first: {$min: "$time_us"}, last: {$max: "$time_us"}}},
                 {$project: {value: {$subtract: ["$last", "$first"]}}}].concat(firstThree(-1))
    }
  };
  for (const name in nested) jobs[name] = Object.assign({input: "bluesky"}, nested[name]);
})();
