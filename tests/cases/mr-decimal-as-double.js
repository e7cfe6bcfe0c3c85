// A decimal counts as its nearest double, passes through whole, and is added exactly by Array.sum (MongoDB gives NaN or text); expected output worked out by arithmetic.
db.sales.insertMany(["1.50", "20", "-0.25", "1234567890.123456789012345"].map((text, i) => ({_id: i, price: NumberDecimal(text)})));
const run = (map, reduce, query = {_id: {$lt: 3}}) => tojsononeline(db.sales.mapReduce(map, reduce, {out: {inline: 1}, query}).results.map(row => row.value));
const price = sale => emit(1, sale.price);
print(run(sale => emit(sale._id, [sale.price + 1, -sale.price, sale.price % 2, sale.price | 0, sale.price == 1.5, sale.price < 3, Math.abs(sale.price)]), () => null));
print(run(price, (key, values) => Array.sum(values)), run(price, (key, values) => Array.avg(values) * 3));
print(run(price, function (key, values) { var total = 0; for (var value of values) total += value; return total; }));
print(run(price, (key, values) => Math.max(...values)), run(price, (key, values) => values.reduce((a, b) => a < b ? a : b)));
print(run(price, (key, values) => values.sort((a, b) => b - a)));
print(run(price, () => null, {_id: 3}), NumberDecimal("0.1") * 3 === 0.1 * 3, String(NumberDecimal("1.50")), NumberDecimal("9") < NumberDecimal("10"));
