// tojson and its kin. Scripts compare and store this text, so the layout is the mongo shell's, to the space.
(function (global, methods) {
  "use strict";
  var deepest = 100;

  // `oneLine` is true, false, or undefined for "one line if it is short".
  function tojson(value, indent, oneLine, depth) {
    if (typeof value === "string") return JSON.stringify(value);
    if (value !== Object(value)) return String(value);
    if (typeof value === "function" && !value.tojson) return String(value);
    var text = tojsonObject(value, indent, oneLine, depth);
    return oneLine !== false && !indent && text.length < 80 ? text.replace(/[\t\r\n]+/g, " ") : text;
  }

  function tojsonObject(value, indent, oneLine, depth) {
    indent = indent || "";
    depth = depth || 0;
    if (typeof value.tojson === "function") return value.tojson(indent, oneLine, depth);
    if (value instanceof Error || value instanceof RegExp) return String(value);
    if (depth > deepest) return Array.isArray(value) ? "[Array]" : "[Object]";
    var lineEnd = oneLine ? " " : "\n", inner = oneLine ? indent : indent + "\t";
    if (Array.isArray(value)) {
      if (oneLine) inner = "";
      var items = Array.from(value, function (item) { return inner + tojson(item, inner, oneLine, depth + 1); });
      return items.length === 0 ? "[ ]" : "[" + lineEnd + items.join("," + lineEnd) + lineEnd + inner.slice(1) + "]";
    }
    var fields = Object.keys(value).map(function (key) {
      return inner + '"' + key + '" : ' + tojson(value[key], inner, oneLine, depth + 1);
    });
    return "{" + lineEnd + (fields.join("," + lineEnd) || inner) + lineEnd + inner.slice(1) + "}";
  }

  function tojsononeline(value) { return tojson(value, " ", true); }

  function log() {
    print(Array.from(arguments, function (value) { return typeof value === "string" ? value : tojson(value); }).join(" "));
  }

  methods(global, {
    tojson: tojson,
    tojsonObject: tojsonObject,
    tojsononeline: tojsononeline,
    printjson: function (value) { print(tojson(value)); },
    printjsononeline: function (value) { print(tojsononeline(value)); },
    console: {log: log, info: log, warn: log, error: log}
  });

  methods(Date.prototype, {
    tojson: function () {
      return isNaN(this) ? "new Date(NaN)" : 'ISODate("' + this.toISOString().replace(".000Z", "Z") + '")';
    }
  });
  [Map, Set].forEach(function (kind) {
    methods(kind.prototype, {
      tojson: function (indent, oneLine, depth) { return "new " + kind.name + "(" + tojson(Array.from(this), indent, oneLine, depth) + ")"; }
    });
  });
})(this, __docfold.methods);
