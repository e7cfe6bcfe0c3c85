// `db.orders.schema()`: an array with an entry for each path, which the prompt shows as a table.

__docfold.methods(DBCollection.prototype, {
  schema(filter, options) {
    const {documents, paths} = this._run("schema", {filter: this._filter(filter)}, options);
    const shortly = value => value === "" ? '""' : __docfold_cell_text(typeof value === "number" ? Number(value.toPrecision(12)) : value, 24);

    /** Never 0% or 100% for what is not. */
    function share(part, whole) {
      const percent = Math.round(100 * part / whole);
      return percent === 0 ? "<1%" : percent === 100 && part < whole ? ">99%" : `${percent}%`;
    }

    function row({path, types, count, min, max, top}) {
      const names = Object.keys(types), values = Array.sum(Object.values(types));
      return [__docfold_cell_text(path), names.map(name => names.length === 1 ? name : `${name} ${share(types[name], values)}`).join(", "),
              share(count, documents), min === undefined ? "" : bsonWoCompare(min, max) === 0 ? shortly(min) : `${shortly(min)} to ${shortly(max)}`,
              top.slice(0, 3).map(({value, count}) => `${shortly(value)} (${count})`).join(", ")];
    }

    __docfold.methods(paths, {
      documents,
      shellPrint: () => __docfold_print_table(["path", "types", "present", "range", "commonest"], paths.map(row), [false, false, true]),
      table: (...columns) => columns.length > 0 ? Array.prototype.table.apply(paths, columns) : paths.shellPrint()
    });
    return paths;
  }
});
