db.logs.import("logs", {dates: "at"});
db.logs.schema().table();

const slowest = db.logs.mapReduce(line => emit(line.path, line.ms), (path, times) => Math.max(...times), {out: {inline: 1}});
slowest.chart();
slowest.export("slowest.csv");
