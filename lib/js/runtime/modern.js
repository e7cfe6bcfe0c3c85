// The methods of Object, Array, String and Number that are newer than Duktape.
(function (methods, toArray, iterator) {
  "use strict";
  var done = {value: undefined, done: true};

  function integer(value, otherwise) { return value === undefined ? otherwise : Math.trunc(value) || 0; }

  // An index that may count from the end, kept within the length.
  function position(value, length, otherwise) {
    var index = integer(value, otherwise);
    return index < 0 ? Math.max(length + index, 0) : Math.min(index, length);
  }

  function at(index) {
    index = integer(index, 0);
    return this[index < 0 ? this.length + index : index];
  }

  function over(list, pick) {
    var index = 0;
    return iterator(function () { return index < list.length ? {value: pick(list[index], index++), done: false} : done; });
  }

  function search(list, test, self, step) {
    var length = list.length;
    for (var i = step > 0 ? 0 : length - 1; i >= 0 && i < length; i += step) {
      var item = list[i];
      if (test.call(self, item, i, list)) return {index: i, item: item};
    }
    return {index: -1};
  }

  function flatten(list, depth, out) {
    list.forEach(function (item) { depth > 0 && Array.isArray(item) ? flatten(item, depth - 1, out) : out.push(item); });
    return out;
  }

  function padding(text, length, filler) {
    var missing = integer(length, 0) - text.length;
    filler = filler === undefined ? " " : String(filler);
    return missing > 0 && filler ? filler.repeat(Math.ceil(missing / filler.length)).slice(0, missing) : "";
  }

  methods(Object, {
    groupBy: function (items, keyOf) {
      var groups = Object.create(null);
      toArray(items).forEach(function (item, index) {
        var key = keyOf(item, index);
        (groups[key] || (groups[key] = [])).push(item);
      });
      return groups;
    },
    values: function (object) { return Object.keys(object).map(function (key) { return object[key]; }); },
    entries: function (object) { return Object.keys(object).map(function (key) { return [key, object[key]]; }); },
    fromEntries: function (entries) {
      var object = {};
      toArray(entries).forEach(function (entry) { __docfold.put(object, entry[0], entry[1]); });
      return object;
    },
    hasOwn: function (object, key) { return Object.prototype.hasOwnProperty.call(object, key); }
  });

  methods(Array, {
    of: function () { return Array.prototype.slice.call(arguments); },
    from: function (source, convert, self) {
      var list = source[Symbol.iterator] ? toArray(source) : source, items = [];
      for (var i = 0; i + 1 <= list.length; i++) items.push(convert ? convert.call(self, list[i], i) : list[i]);
      return items;
    }
  });

  methods(Array.prototype, {
    at: at,
    find: function (test, self) { return search(this, test, self, 1).item; },
    findIndex: function (test, self) { return search(this, test, self, 1).index; },
    findLast: function (test, self) { return search(this, test, self, -1).item; },
    findLastIndex: function (test, self) { return search(this, test, self, -1).index; },
    flat: function (depth) { return flatten(this, integer(depth, 1), []); },
    flatMap: function (convert, self) { return flatten(this.map(convert, self), 1, []); },
    includes: function (wanted, from) {
      if (wanted === wanted && wanted !== undefined) return Array.prototype.indexOf.call(this, wanted, from) >= 0;
      for (var i = position(from, this.length, 0); i < this.length; i++) if (Object.is(this[i], wanted)) return true;
      return false;
    },
    fill: function (value, from, to) {
      for (var i = position(from, this.length, 0), end = position(to, this.length, this.length); i < end; i++) this[i] = value;
      return this;
    },
    toLocaleString: function () {
      var preferences = arguments;
      return Array.prototype.map.call(this, function (item) { return item == null ? "" : item.toLocaleString.apply(item, preferences); }).join();
    },
    toSorted: function (compare) { return Array.from(this).sort(compare); },
    toReversed: function () { return Array.from(this).reverse(); },
    toSpliced: function () {
      var copy = Array.from(this);
      copy.splice.apply(copy, arguments);
      return copy;
    },
    with: function (index, value) {
      var copy = Array.from(this), place = integer(index, 0);
      if (place >= copy.length || place < -copy.length) throw new RangeError("the index " + index + " is out of range");
      copy[place < 0 ? copy.length + place : place] = value;
      return copy;
    },
    keys: function () { return over(this, function (item, index) { return index; }); },
    values: function () { return over(this, function (item) { return item; }); },
    entries: function () { return over(this, function (item, index) { return [index, item]; }); }
  });

  methods(String.prototype, {
    at: at,
    padStart: function (length, filler) { return padding(String(this), length, filler) + this; },
    padEnd: function (length, filler) { return this + padding(String(this), length, filler); },
    matchAll: function (pattern) {
      var text = String(this), regex = pattern instanceof RegExp ? new RegExp(pattern) : new RegExp(pattern, "g");
      if (!regex.global) throw new TypeError("matchAll needs a regular expression with the g flag");
      if (pattern instanceof RegExp) regex.lastIndex = pattern.lastIndex;
      return iterator(function () {
        var match = regex && regex.exec(text);
        if (!match) regex = null;
        else if (match[0] === "") regex.lastIndex += regex.unicode && text.codePointAt(regex.lastIndex) > 0xFFFF ? 2 : 1;
        return match ? {value: match, done: false} : done;
      });
    }
  });

  methods(Number, {parseInt: parseInt, parseFloat: parseFloat});

  [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)].forEach(function (prototype) {
    __docfold.method(prototype, Symbol.iterator, "", Array.prototype.values);
  });
  __docfold.method(String.prototype, Symbol.iterator, "", function () {
    return (String(this).match(/./gsu) || []).values();
  });
  // Duktape gives `arguments` no prototype of its own.
  Object.defineProperty(Object.prototype, Symbol.iterator, {
    get: function () { return Object.prototype.toString.call(this) === "[object Arguments]" ? Array.prototype.values : undefined; },
    set: function (method) { __docfold.put(this, Symbol.iterator, method); }
  });
})(__docfold.methods, __docfold.toArray, __docfold.iterator);
