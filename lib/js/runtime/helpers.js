// The mongo shell's helpers, which jobs and old scripts lean on.
(function (global, methods) {
  "use strict";

  function isObject(value) { return typeof value === "object"; }

  function extend(target, source, deep) {
    for (var key in source) {
      var value = source[key];
      var copies = deep && value != null && (Array.isArray(value) || Object.getPrototypeOf(Object(value)) === Object.prototype);
      target[key] = copies ? extend(Array.isArray(value) ? [] : {}, value, true) : value;
    }
    return target;
  }

  methods(Array, {
    sum: function (list) {
      if (list.length === 0) return null;
      for (var total = list[0], i = 1; i < list.length; i++) {
        var item = list[i];
        var decimal = (typeof item === "object" || typeof total === "object") && (item instanceof NumberDecimal || total instanceof NumberDecimal);
        total = decimal ? __docfold_decimal_add(total, item) : total + item;
      }
      return total;
    },
    avg: function (list) {
      if (list.length === 0) return null;
      var total = Array.sum(list);
      return total instanceof NumberDecimal ? __docfold_decimal_divide(total, list.length) : total / list.length;
    },
    stdDev: function (list) {
      for (var mean = Array.avg(list), squares = 0, i = 0; i < list.length; i++) squares += Math.pow(list[i] - mean, 2);
      return Math.sqrt(squares / list.length);
    },
    contains: function (list, wanted) {
      for (var i = 0; i < list.length; i++) if (list[i] == wanted) return true;
      return false;
    },
    unique: function (list) {
      for (var kept = [], i = 0; i < list.length; i++) if (!Array.contains(kept, list[i])) kept.push(list[i]);
      return kept;
    },
    tojson: function (list, indent, oneLine) { return tojsonObject(list, indent, oneLine); },
    shuffle: function (list) {
      for (var i = list.length - 1; i > 0; i--) {
        var other = Math.floor(Math.random() * (i + 1)), item = list[i];
        list[i] = list[other];
        list[other] = item;
      }
      return list;
    }
  });

  methods(Object, {
    extend: extend,
    merge: function (first, second, deep) { return extend(extend({}, first, deep), second, deep); },
    keySet: Object.keys,
    bsonsize: __docfold_size
  });

  methods(String.prototype, {
    ltrim: String.prototype.trimStart,
    rtrim: String.prototype.trimEnd,
    pad: function (length, right, filler) { return right ? this.padEnd(length, filler) : this.padStart(length, filler); }
  });

  methods(Number.prototype, {
    zeroPad: function (length) { return String(this).padStart(length, "0"); },
    toPercentStr: function () { return (this * 100).toFixed(2) + "%"; }
  });

  methods(Date, {
    timeFunc: function (action, times) {
      for (var start = Date.now(), i = 0; i < (times || 1); i++) action.apply(null, Array.prototype.slice.call(arguments, 2));
      return Date.now() - start;
    }
  });

  methods(Math, {sigFig: function (number, digits) { return Number(number.toPrecision(digits || 3)); }});
  methods(RegExp, {escape: function (text) { return text.replace(/[-\\^$.*+?()[\]{}|,#\s]/g, "\\$&"); }});

  function friendlyEqual(a, b) { return a == b || tojson(a) === tojson(b); }

  function check(holds, failure, message) {
    if (holds) return;
    throw new Error(failure() + (message === undefined ? "" : " : " + (typeof message === "function" ? message() : message)));
  }

  function assert(holds, message) { check(holds, function () { return "assert failed"; }, message); }

  function comparison(holds, sign, complaint) {
    return function (a, b, message) {
      check(holds(a, b), function () { return "[" + tojson(a) + "] " + sign + " [" + tojson(b) + "] " + complaint; }, message);
    };
  }

  function succeeded(reply) { return reply.ok !== 0 && !reply.writeError && !(reply.writeErrors || []).length; }

  function replyCheck(wanted, failure) {
    return function (reply, message) {
      check(succeeded(reply) === wanted, function () { return failure + tojson(reply); }, message);
      return reply;
    };
  }

  methods(assert, {
    eq: comparison(friendlyEqual, "!=", "are not equal"),
    docEq: comparison(friendlyEqual, "!=", "are not equal"),
    neq: comparison(function (a, b) { return !friendlyEqual(a, b); }, "==", "are equal"),
    lt: comparison(function (a, b) { return a < b; }, "<", "does not hold"),
    lte: comparison(function (a, b) { return a <= b; }, "<=", "does not hold"),
    gt: comparison(function (a, b) { return a > b; }, ">", "does not hold"),
    gte: comparison(function (a, b) { return a >= b; }, ">=", "does not hold"),
    isnull: function (value, message) { assert.eq(value, null, message); },
    commandWorked: replyCheck(true, "command failed: "),
    writeOK: replyCheck(true, "write failed: "),
    commandFailed: replyCheck(false, "command worked when it should have failed: "),
    writeError: replyCheck(false, "write worked when it should have failed: "),
    throws: function (action, list, message) {
      try {
        action.apply(null, list);
      } catch (error) {
        return error;
      }
      check(false, function () { return "did not throw exception"; }, message);
    },
    doesNotThrow: function (action, list) { return action.apply(null, list); }
  });

  methods(global, {
    assert: assert,
    friendlyEqual: friendlyEqual,
    isObject: isObject,
    isString: function (value) { return typeof value === "string"; },
    isNumber: function (value) { return typeof value === "number"; }
  });
})(this, __docfold.methods);
