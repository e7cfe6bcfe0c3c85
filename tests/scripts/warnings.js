// What a job says about its likely mistakes, and tryMap.
const warnings = (map, reduce = "_sum", options = {}) => db.orders.mapReduce(map, reduce, {out: {inline: 1}, ...options}).warnings;
const sum = (key, values) => Array.sum(values);

// The larger is read from columns.
for (const size of [10, 30000]) {
  db.orders.drop();
  db.orders.insertMany(Array.from({length: size}, (_, _id) => ({_id, total: _id, customer: {city: "Oslo"}, items: [{price: 1}]})));
  db.orders.insertOne({_id: size, total: "none", customer: {city: "Rome"}, items: [], gift: true});
  const early = {query: {_id: {$lt: size}}};

  assert.eq(warnings(o => emit(o.customer.city.length + o.items.length, o.gift ? 1 : 0)), undefined);
  assert.eq(warnings(o => emit(o.city, 1)), ["map reads 'city', which no input document has; the nearest path is 'customer.city'"]);
  assert.eq(warnings(o => o.items.forEach(item => emit(1, item.Prise || 0))),
            ["map reads 'items.Prise', which no input document has; the nearest path is 'items.price'"]);
  assert.eq(warnings(o => emit(1, 1), sum, {query: {totl: 5}}), ["query reads 'totl', which no document has; the nearest path is 'total'"]);
  assert.eq(warnings(o => emit(1, 1), sum, {query: {total: -1}}), undefined);
  assert(warnings(function () { emit(this.customer.cty, this); }, "_count")[0].includes("'customer.cty'"));
  assert.eq(warnings(o => { o.made = 1; emit(o.made, o); }, "_count"), undefined);
  assert(warnings(o => emit(o.gift, 1), sum, early)[0].includes("'gift'"));

  assert.eq(warnings(o => emit(1, o.totl), sum), [
    "map reads 'totl', which no input document has; the nearest path is 'total'",
    "the result for key 1 holds NaN: {_id: 0} emitted undefined"]);
  assert.eq(warnings(o => emit(1, {cents: o.total * 100}), (key, values) => ({cents: Array.sum(values.map(v => v.cents))})).map(text => text.split(" emitted")[0]),
            [`the result for key 1 holds NaN: {_id: ${size}}`]);
  assert.eq(warnings(o => emit(o._id % 3, 0), (key, values) => key && 0 / 0), ["the result for key 1 holds NaN: it came from reduce or finalize"]);
}

// A job that keeps state is not run a second time.
assert.eq(warnings(o => emit(1, calls++ / 0), sum, {scope: {calls: 0}}), ["the result for key 1 holds NaN"]);

assert.eq(db.orders.tryMap(o => emit(o.total)).length, 5);
const [tried, failed] = db.orders.tryMap(o => { emit(o.total.toFixed(1), o.customer); }, {_id: {$gte: 29999}});
assert.eq(tried, {_id: 29999, emits: [{key: "29999.0", value: {city: "Oslo"}}]});
assert(failed.error.includes("toFixed is not a function"));
