db.orders.mapReduce(
  order => order.items.forEach(item => emit(item.product, item.count * item.cents)),
  (product, cents) => Array.sum(cents),
  {out: "revenue"});
db.revenue.find().sort({value: -1}).chart();
