// Each BSON type has its constructor's name and its toString tag, in the shell and in a job; expected output from MongoDB 4.2.15.
var values = [ObjectId(), NumberLong(1), NumberDecimal("1.5"), BinData(0, "AA=="), UUID(), Timestamp(1, 2), new DBRef("a", 1), ISODate(), /a/];
function tag(value) { return Object.prototype.toString.call(value); }
values.concat([NumberInt(1), new Code("f"), new DBPointer("a", ObjectId()), MinKey, MaxKey]).forEach(function (value) {
  print(tag(value), value.constructor.name);
});
print([UUID, HexData, MD5, ISODate].map(function (maker) { return maker.name; }), MinKey instanceof MinKey, MinKey instanceof MaxKey);
values.forEach(function (value, i) { db.typed.insertOne({_id: i, value: value}); });
[function () { emit(this._id, Object.prototype.toString.call(this.value)); }, function () { emit(this._id, this.value.constructor.name); }].forEach(function (map) {
  print(db.typed.mapReduce(map, function () {}, {out: {inline: 1}}).results.map(function (row) { return row.value; }));
});
