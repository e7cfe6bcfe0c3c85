// What lowered code calls: see lib/js/syntax/lower.cpp and desugar.cpp. The other files here use it too.
Object.defineProperty(this, "__docfold", {value: (function () {
  "use strict";
  var unset = {};

  function put(object, key, value) {
    Object.defineProperty(object, key, {value: value, writable: true, enumerable: true, configurable: true});
  }

  function iteratorOf(iterable) {
    if (iterable == null || typeof iterable[Symbol.iterator] !== "function") {
      throw new TypeError(tojsononeline(iterable).slice(0, 80) + " is not iterable");
    }
    return iterable[Symbol.iterator]();
  }

  function Steps(iterator) {
    this.iterator = iterator;
    this.length = 0;
  }

  // The part `__proto__: value` of an object literal.
  function Parent(value) { this.value = value; }

  return {
    // The value of a let or const before its declaration has run.
    unset: unset,
    ready: function (value, name) {
      if (value === unset) throw new ReferenceError("cannot use " + name + " before its declaration");
      return value;
    },
    constant: function (name) { throw new TypeError("cannot assign to the constant " + name); },
    string: String,
    rest: function (given, from) { return Array.prototype.slice.call(given, from); },
    // A call of a method with a spread, in two steps, because its arguments run between them.
    lookUp: function (object, key) { return {object: object, method: object[key]}; },
    invoke: function (found, list) { return Reflect.apply(found.method, found.object, list); },
    put: put,

    toArray: function (iterable, limit) {
      if (Array.isArray(iterable)) return iterable;
      var iterator = iteratorOf(iterable), items = [], step;
      while (items.length !== limit && !(step = iterator.next()).done) items.push(step.value);
      return items;
    },

    // A for-of loop indexes an array. Any other iterable poses as an array that grows by one at each `pull`.
    steps: function (iterable) { return Array.isArray(iterable) ? iterable : new Steps(iteratorOf(iterable)); },
    pull: function (steps) {
      if (!(steps instanceof Steps)) return false;
      var step = steps.iterator.next();
      delete steps[steps.length - 1];
      steps[steps.length++] = step.value;
      return !step.done;
    },

    // A copy of the first argument without the keys that follow it.
    omit: function (source) {
      var copy = {}, omitted = Array.prototype.slice.call(arguments, 1).map(String);
      if (source == null) return copy;
      Object.keys(source).forEach(function (key) { if (omitted.indexOf(key) < 0) put(copy, key, source[key]); });
      return copy;
    },

    // Joins the parts of an object literal.
    object: function (whole) {
      Array.prototype.slice.call(arguments, 1).forEach(function (part) {
        if (part instanceof Parent) {
          if (part.value === null || part.value === Object(part.value)) Object.setPrototypeOf(whole, part.value);
          return;
        }
        Object.keys(part).forEach(function (key) {
          var property = Object.getOwnPropertyDescriptor(part, key);
          if (!property.get) delete property.get;
          if (!property.set) delete property.set;
          Object.defineProperty(whole, key, property);
        });
      });
      return whole;
    },
    parent: function (value) { return new Parent(value); },
    accessor: function (key, kind, method) {
      return Object.defineProperty({}, key, {[kind]: method, enumerable: true, configurable: true});
    },

    method: function (home, key, kind, method) {
      Object.defineProperty(home, key, kind ? {[kind]: method, configurable: true} : {value: method, writable: true, configurable: true});
    },
    methods: function (home, methods) {
      for (var key in methods) __docfold.method(home, key, "", methods[key]);
    },
    inherit: function (child, parent) {
      Object.setPrototypeOf(child.prototype, parent.prototype);
      Object.setPrototypeOf(child, parent);
    },
    // `super[key]`: a getter there is called on `self`.
    inherited: function (home, key, self) {
      for (; home !== null; home = Object.getPrototypeOf(home)) {
        var property = Object.getOwnPropertyDescriptor(home, key);
        if (property) return property.get ? property.get.call(self) : property.value;
      }
    },
    // A builtin parent, such as Error, ignores `this` and returns an object of its own.
    construct: function (parent, self, list) {
      if (parent === Array || parent === Date || parent === RegExp) throw new TypeError("extending " + parent.name + " is not supported");
      var made = parent.apply(self, list);
      if (made !== self && made === Object(made)) {
        Object.getOwnPropertyNames(made).forEach(function (key) {
          Object.defineProperty(self, key, Object.getOwnPropertyDescriptor(made, key));
        });
      }
      return self;
    },

    // Makes an iterator of a function that returns each step.
    iterator: function (next) {
      return {next: next, [Symbol.iterator]: function () { return this; }};
    }
  };
})()});
