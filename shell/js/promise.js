// Promises and timers, for scripts that were written for mongosh. lib/js/syntax/parser_async.cpp says what becomes of
// `async` and `await`. Callbacks wait until something is awaited, or the script ends.

class Promise {
  constructor(start) {
    __docfold.methods(this, {_state: "pending", _value: undefined, _waiting: []});
    let isResolved = false;
    const once = settle => value => {
      if (!isResolved) { isResolved = true; settle(value); }
    };
    const reject = once(error => this._settle("rejected", error));
    try {
      start(once(value => this._follow(value)), reject);
    } catch (error) {
      reject(error);
    }
  }

  _follow(value) {
    if (typeof value?.then !== "function") return this._settle("fulfilled", value);
    value.then(result => this._follow(result), error => this._settle("rejected", error));
  }

  _settle(state, value) {
    this._state = state;
    this._value = value;
    if (state === "rejected" && this._waiting.length === 0) __docfold_loop.unhandled.add(this);
    this._waiting.splice(0).forEach(callback => __docfold_loop.ready.push(callback));
  }

  then(onValue, onError) {
    __docfold_loop.unhandled.delete(this);
    return new Promise((resolve, reject) => (this._state === "pending" ? this._waiting : __docfold_loop.ready).push(() => {
      const failed = this._state === "rejected", handler = failed ? onError : onValue;
      if (typeof handler !== "function") return (failed ? reject : resolve)(this._value);
      try {
        resolve(handler(this._value));
      } catch (error) {
        reject(error);
      }
    }));
  }

  catch(onError) { return this.then(undefined, onError); }

  finally(action) {
    const after = pass => outcome => Promise.resolve(action()).then(() => pass(outcome));
    return this.then(after(Promise.resolve), after(Promise.reject));
  }

  static resolve(value) { return value instanceof Promise ? value : new Promise(resolve => resolve(value)); }
  static reject(error) { return new Promise((resolve, reject) => reject(error)); }
  static race(items) { return new Promise((resolve, reject) => Array.from(items, item => Promise.resolve(item).then(resolve, reject))); }

  static all(items) {
    return new Promise((resolve, reject) => {
      const results = Array.from(items);
      let left = results.length;
      if (left === 0) resolve(results);
      results.forEach((item, index) => Promise.resolve(item).then(value => {
        results[index] = value;
        if (--left === 0) resolve(results);
      }, reject));
    });
  }

  static allSettled(items) {
    return Promise.all(Array.from(items, item =>
      Promise.resolve(item).then(value => ({status: "fulfilled", value}), reason => ({status: "rejected", reason}))));
  }
}

const __docfold_loop = {
  ready: [],
  next: 0,
  timers: [],
  unhandled: new Set(),

  /** Runs one callback, after sleeping if only timers are left. False if there is none. */
  step() {
    if (this.next === this.ready.length) {
      this.ready.length = this.next = 0;
      const timer = this.timers.shift();
      if (timer === undefined) return false;
      sleep(timer.due - Date.now());
      this.ready.push(timer.run);
    }
    const callback = this.ready[this.next];
    this.ready[this.next++] = null;
    callback();
    return true;
  },

  await(value) {
    if (typeof value?.then !== "function") return value;
    const promise = Promise.resolve(value);
    while (promise._state === "pending") {
      if (!this.step()) throw new Error("this awaits a promise that nothing can settle");
    }
    this.unhandled.delete(promise);
    if (promise._state === "rejected") throw promise._value;
    return promise._value;
  }
};

/** Follows each script. As in Node.js, a rejection that nothing handled is an error. */
function __docfold_finish() {
  while (__docfold_loop.step());
  const [first] = __docfold_loop.unhandled;
  __docfold_loop.unhandled.clear();
  if (first !== undefined) throw first._value;
}

function setTimeout(action, delay, ...given) {
  const timers = __docfold_loop.timers, timer = {due: Date.now() + (delay || 0), run: () => action(...given)};
  timers.splice(timers.findLastIndex(other => other.due <= timer.due) + 1, 0, timer);
  return timer;
}

function clearTimeout(timer) { __docfold_loop.timers = __docfold_loop.timers.filter(other => other !== timer); }

__docfold.methods(__docfold, {
  fulfilled: Promise.resolve,
  rejected: Promise.reject,

  /** For `for await`, it awaits each item. */
  await(value, eachItem) {
    if (!eachItem) return __docfold_loop.await(value);
    const items = value[Symbol.iterator]();
    return __docfold.iterator(() => {
      const step = items.next();
      return {value: __docfold_loop.await(step.value), done: step.done};
    });
  }
});
