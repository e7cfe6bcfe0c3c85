// Every operator of expressions, on fields rather than constants; expected output from MongoDB 8.0.
db.c.insertOne({_id: 1, i: NumberInt(7), l: NumberLong(12), x: -2.5, h: 0.5, d: NumberDecimal("1.10"), n: null, t: true,
                s: " Été, ok ", w: "a-b-c", a: [3, 1, 2, 1], b: [2, 9], o: {k: 1, "p.q": 2}, rows: [{v: 2}, {v: 1}, {}],
                at: ISODate("2024-03-31T01:30:15.250Z"), to: ISODate("2025-01-01T00:00:00Z"), ts: Timestamp(5, 6)});
function show(expression) {
  var reply = db.runCommand({aggregate: "c", cursor: {}, pipeline: [
    {$project: {v: expression}},
    // The last digits of a transcendental function are the C library's.
    {$project: {_id: 0, type: {$type: "$v"}, v: {$cond: [{$eq: [{$type: "$v"}, "double"]}, {$round: ["$v", 12]}, "$v"]}}}]});
  print(JSON.stringify(expression), reply.ok ? tojsononeline([reply.cursor.firstBatch[0].type, reply.cursor.firstBatch[0].v]) : "refused");
}
function each(names, operands) {
  names.split(" ").forEach(function (name) {
    operands.forEach(function (operand) {
      var expression = {};
      expression[name] = operand;
      show(expression);
    });
  });
}

each("$abs $ceil $floor $round $trunc $sqrt $exp $ln $log10 $bitNot", ["$i", "$x", "$n", "$s"]);
each("$sin $cos $tan $asin $acos $atan $sinh $cosh $tanh $asinh $acosh $atanh $degreesToRadians $radiansToDegrees", ["$h", "$i"]);
each("$add $subtract $multiply $divide $mod", [["$i", "$l"], ["$d", "$i"], ["$at", "$l"], ["$x", 0]]);
each("$pow $log $atan2 $bitAnd $bitOr $bitXor", [["$l", "$i"], ["$h", "$none"]]);
each("$round $trunc", [[1234.5678, 2], [1250, -2], ["$d", 0]]);
each("$cmp $eq $ne $gt $gte $lt $lte $and $or $ifNull", [["$i", 7], ["$none", "$n"], ["$s", "$l"]]);
each("$not $isArray $isNumber $type $bsonSize $binarySize $size $reverseArray $objectToArray", [["$a"], ["$o"], ["$s"]]);
each("$toBool $toInt $toLong $toDouble $toDecimal $toString $toDate", ["$x", "$t", "$l", "12", "$w"]);
each("$toInt $toDate", ["++1", "\t2024-06-15T12:30:45Z\n"]);
each("$toObjectId", ["5f0000000000000000000001", "$w"]);
each("$toString", [{$toUUID: "867dee52-c331-484e-92d1-c56479b8e67e"}, "$at"]);
each("$convert", [{input: "$w", to: "int", onError: "bad"}, {input: "$n", to: "int", onNull: 0}, {input: 1, to: {}}]);
each("$toLower $toUpper $strLenBytes $strLenCP", ["$s", "$n"]);
each("$trim $ltrim $rtrim", [{input: "$s"}, {input: "$w", chars: "ac"}]);
each("$substr $substrBytes $substrCP", [["$w", 1, 3], ["$s", 2, 2], ["$w", -1, 2]]);
each("$concat $split $strcasecmp $indexOfBytes $indexOfCP", [["$s", ","], ["$n", "-"]]);
each("$replaceOne $replaceAll", [{input: "$w", find: "-", replacement: "$s"}]);
each("$regexMatch $regexFind $regexFindAll", [{input: "$s", regex: "(T)|(o)", options: "i"}]);
each("$concatArrays $setEquals $setIsSubset $setDifference $setIntersection $setUnion", [["$a", "$b"], ["$a", "$n"]]);
each("$allElementsTrue $anyElementTrue", [["$a"], [["$n", 1]]]);
each("$arrayElemAt $slice $indexOfArray", [["$a", -1], ["$a", 2]]);
each("$in", [[2, "$a"], [2, "$n"]]);
each("$range", [[0, "$i", 3]]);
each("$zip", [{inputs: ["$a", "$b"]}, {inputs: ["$a", "$b"], useLongestLength: true, defaults: [0, 0]}]);
each("$arrayToObject", [[[["k", "$i"], ["j", "$s"]]]]);
each("$sum $avg $min $max $stdDevPop $stdDevSamp $first $last", ["$a", "$n"]);
each("$firstN $lastN $minN $maxN", [{input: "$a", n: 2}, {input: "$a", n: 0}]);
each("$median", [{input: "$a", method: "approximate"}]);
each("$percentile", [{input: "$a", p: [0.1, 0.9], method: "approximate"}]);
each("$sortArray", [{input: "$a", sortBy: -1}, {input: "$rows", sortBy: {v: 1}}]);
each("$map", [{input: "$a", as: "n", in: {$add: ["$$n", "$i"]}}]);
each("$filter", [{input: "$a", cond: {$lt: ["$$this", 3]}, limit: 2}]);
each("$reduce", [{input: "$a", initialValue: 1, in: {$multiply: ["$$value", "$$this"]}}]);
each("$let", [{vars: {v: "$o"}, in: "$$v.k"}]);
each("$literal $const", ["$i"]);
each("$cond", [["$n", 1, 2], {if: "$t", then: "$$REMOVE", else: 2}]);
each("$switch", [{branches: [{case: "$n", then: 1}], default: 2}, {branches: [{case: "$n", then: 1}]}]);
each("$mergeObjects", [["$o", "$n", {k: 5}]]);
each("$getField $unsetField", [{field: "p.q", input: "$o"}]);
each("$setField", [{field: {$literal: "$x"}, input: "$o", value: "$i"}]);
each("$function", [{body: "function (a, i) { return {sum: a[0] + i}; }", args: ["$a", "$i"], lang: "js"}]);
each("$floor", [{$rand: {}}]);
each("$tsSecond $tsIncrement", ["$ts", "$at"]);
each("$year $month $dayOfMonth $dayOfWeek $dayOfYear $hour $minute $second $millisecond $week $isoWeek $isoWeekYear $isoDayOfWeek",
     ["$at", {date: "$to", timezone: "America/New_York"}]);
each("$dateAdd $dateSubtract", [{startDate: "$at", unit: "month", amount: 1}, {startDate: "$at", unit: "day", amount: 1, timezone: "Europe/Paris"}]);
each("$dateDiff", [{startDate: "$at", endDate: "$to", unit: "quarter"}, {startDate: "$at", endDate: "$to", unit: "week", startOfWeek: "mon"}]);
each("$dateTrunc", [{date: "$at", unit: "week", binSize: 2}, {date: "$at", unit: "day", timezone: "+05:30"}]);
each("$dateToParts", [{date: "$at", iso8601: true}]);
each("$dateFromParts", [{year: 2024, month: 14, day: "$i", timezone: "Asia/Tokyo"}]);
each("$dateToString", [{date: "$at", format: "%j %b %H:%M %z", timezone: "Europe/Paris"}]);
each("$dateFromString", [{dateString: "March 5, 2024 3:04 PM"}, {dateString: "05/03/2024", format: "%d/%m/%Y"}, {dateString: "$w", onError: 0}]);
