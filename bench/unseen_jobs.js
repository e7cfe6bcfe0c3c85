// Ten jobs over the `tickets` of generate.py, to show the speed of work that the engine was not tuned on. Whoever profiles
// them should replace them. The file loads in both shells, after jobs.js, and each reducer can take its own output.
(function () {
  const sum = function (key, values) { return Array.sum(values); };
  const total = (key, value) => ({$group: {_id: key, value: {$sum: value}}});

  const unseen = {
    open_by_team: {
      map: function () { if (this.state !== "solved") emit(this.queue.split("/")[0], 1); },
      reduce: sum,
      pipeline: [{$match: {state: {$ne: "solved"}}}, total({$arrayElemAt: [{$split: ["$queue", "/"]}, 0]}, 1)]
    },
    agent_minutes: {
      map: function () {
        this.replies.forEach(function (reply) { emit(reply.agent, {replies: 1, minutes: reply.minutes}); });
      },
      reduce: function (key, values) {
        var result = {replies: 0, minutes: 0};
        for (var value of values) {
          result.replies += value.replies;
          result.minutes += value.minutes;
        }
        return result;
      },
      pipeline: [{$unwind: "$replies"},
                 {$group: {_id: "$replies.agent", replies: {$sum: 1}, minutes: {$sum: "$replies.minutes"}}}]
    },
    stars_by_plan: {
      map: function () { if (this.stars !== undefined) emit(this.requester.plan, {stars: this.stars, votes: 1}); },
      reduce: function (key, values) {
        return {stars: Array.sum(values.map(value => value.stars)), votes: Array.sum(values.map(value => value.votes))};
      },
      finalize: function (key, value) { return value.stars / value.votes; },
      pipeline: [{$match: {stars: {$exists: true}}}, {$group: {_id: "$requester.plan", value: {$avg: "$stars"}}}]
    },
    weekly_load: {
      map: function () {
        var week = Math.floor(this.opened.getTime() / (7 * 24 * 60 * 60 * 1000));
        emit(week, {all: 1, urgent: this.priority == 1 ? 1 : 0});
      },
      reduce: function (key, values) {
        var counts = values[0];
        for (var i = 1; i < values.length; i++) {
          counts.all += values[i].all;
          counts.urgent += values[i].urgent;
        }
        return counts;
      },
      pipeline: [{$group: {_id: {$floor: {$divide: [{$toLong: "$opened"}, 604800000]}}, all: {$sum: 1},
                           urgent: {$sum: {$cond: [{$eq: ["$priority", 1]}, 1, 0]}}}}]
    },
    company_effort: {
      map: function () {
        var minutes = 0;
        for (var i = 0; i < this.replies.length; i++) minutes += this.replies[i].minutes;
        emit(this.requester.company, minutes);
      },
      reduce: sum,
      pipeline: [total("$requester.company", {$sum: "$replies.minutes"})]
    },
    hours_range: {
      map: function () {
        if (this.state != "solved") return;
        emit({queue: this.queue, priority: this.priority}, {min: this.hours, max: this.hours});
      },
      reduce: function (key, values) {
        return values.reduce((a, b) => ({min: Math.min(a.min, b.min), max: Math.max(a.max, b.max)}));
      },
      pipeline: [{$match: {state: "solved"}},
                 {$group: {_id: {queue: "$queue", priority: "$priority"}, min: {$min: "$hours"}, max: {$max: "$hours"}}}]
    },
    label_companies: {
      map: function () {
        for (const label of this.labels) emit(label, {companies: [this.requester.company]});
      },
      reduce: function (key, values) {
        const companies = new Set();
        for (const value of values) value.companies.forEach(company => companies.add(company));
        return {companies: Array.from(companies)};
      },
      finalize: function (key, value) { return value.companies.length; },
      pipeline: [{$unwind: "$labels"}, {$group: {_id: "$labels", companies: {$addToSet: "$requester.company"}}},
                 {$project: {value: {$size: "$companies"}}}]
    },
    seat_bands: {
      map: function () { emit(Math.floor(this.requester.seats / 50) * 50, 1); },
      reduce: sum,
      pipeline: [total({$multiply: [{$floor: {$divide: ["$requester.seats", 50]}}, 50]}, 1)]
    },
    unanswered: {
      map: function () { if (!this.replies.some(reply => reply.public)) emit(this.opened.getUTCHours(), 1); },
      reduce: sum,
      pipeline: [{$match: {"replies.public": {$ne: true}}}, total({$hour: "$opened"}, 1)]
    },
    last_contact: {
      map: function () { emit(this.requester.company, this.opened.getTime()); },
      reduce: function (key, values) { return Math.max.apply(null, values); },
      pipeline: [{$group: {_id: "$requester.company", value: {$max: {$toLong: "$opened"}}}}]
    }
  };
  for (const name in unseen) jobs[name] = Object.assign({input: "tickets"}, unseen[name]);
})();
