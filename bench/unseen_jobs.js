// Ten jobs over the `rides` of generate.py, to show the speed of work that the engine was not tuned on. Whoever profiles
// them should replace them. The file loads in both shells, after jobs.js, and each reducer can take its own output.
(function () {
  const sum = function (key, values) { return Array.sum(values); };
  const total = (key, value) => ({$group: {_id: key, value: {$sum: value}}});

  const unseen = {
    departures: {
      map: function () { emit(this.origin.station, 1); },
      reduce: sum,
      pipeline: [total("$origin.station", 1)]
    },
    district_flows: {
      map: function () {
        emit({from: this.origin.district, to: this.destination.district}, {rides: 1, seconds: this.seconds});
      },
      reduce: function (key, values) {
        return values.reduce((a, b) => ({rides: a.rides + b.rides, seconds: a.seconds + b.seconds}));
      },
      pipeline: [{$group: {_id: {from: "$origin.district", to: "$destination.district"}, rides: {$sum: 1},
                           seconds: {$sum: "$seconds"}}}]
    },
    km_by_plan: {
      map: function () { emit(this.rider ? this.rider.plan : "casual", this.km); },
      reduce: sum,
      pipeline: [total({$ifNull: ["$rider.plan", "casual"]}, "$km")]
    },
    weekday_mean: {
      map: function () { emit(this.started.getUTCDay(), {seconds: this.seconds, rides: 1}); },
      reduce: function (key, values) {
        var all = {seconds: 0, rides: 0};
        for (const value of values) {
          all.seconds += value.seconds;
          all.rides += value.rides;
        }
        return all;
      },
      finalize: function (key, all) { return all.seconds / all.rides; },
      pipeline: [{$group: {_id: {$subtract: [{$dayOfWeek: "$started"}, 1]}, value: {$avg: "$seconds"}}}]
    },
    income_by_reason: {
      map: function () { this.charges.forEach(charge => emit(charge.reason, charge.cents)); },
      reduce: sum,
      pipeline: [{$unwind: "$charges"}, total("$charges.reason", "$charges.cents")]
    },
    longest_by_bike: {
      map: function () { emit(this.bike, this.km); },
      reduce: function (key, values) { return Math.max(...values); },
      pipeline: [{$group: {_id: "$bike", value: {$max: "$km"}}}]
    },
    age_bands: {
      map: function () { if (this.rider && this.electric) emit(Math.floor((2025 - this.rider.born) / 10) * 10, 1); },
      reduce: sum,
      pipeline: [{$match: {rider: {$exists: true}, electric: true}},
                 total({$multiply: [{$floor: {$divide: [{$subtract: [2025, "$rider.born"]}, 10]}}, 10]}, 1)]
    },
    round_trips: {
      map: function () {
        var station = this.origin.station;
        emit(station, {rides: 1, round: station == this.destination.station ? 1 : 0});
      },
      reduce: function (key, values) {
        return {rides: Array.sum(values.map(value => value.rides)), round: Array.sum(values.map(value => value.round))};
      },
      pipeline: [{$group: {_id: "$origin.station", rides: {$sum: 1},
                           round: {$sum: {$cond: [{$eq: ["$origin.station", "$destination.station"]}, 1, 0]}}}}]
    },
    bikes_by_district: {
      map: function () { emit(this.origin.district, {bikes: [this.bike]}); },
      reduce: function (key, values) {
        var bikes = new Set();
        values.forEach(value => value.bikes.forEach(bike => bikes.add(bike)));
        return {bikes: Array.from(bikes)};
      },
      finalize: function (key, value) { return value.bikes.length; },
      pipeline: [{$group: {_id: "$origin.district", bikes: {$addToSet: "$bike"}}}, {$project: {value: {$size: "$bikes"}}}]
    },
    speed_bands: {
      map: function () {
        if (this.seconds < 300) return;
        emit(Math.floor(this.km / this.seconds * 3600), 1);
      },
      reduce: sum,
      pipeline: [{$match: {seconds: {$gte: 300}}}, total({$floor: {$multiply: [{$divide: ["$km", "$seconds"]}, 3600]}}, 1)]
    }
  };
  for (const name in unseen) jobs[name] = Object.assign({input: "rides"}, unseen[name]);
})();
