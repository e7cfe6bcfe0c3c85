// Showing values: the echo at the prompt, paging, tables and charts.

/** Adds colour to what `tojson` gave, on a terminal. */
function __docfold_paint(text) {
  if (!__docfold_terminal().colour) return text;
  return text.replace(/("(?:[^"\\]|\\.)*")( :)?|-?\b\d[\d.e+-]*|\b(?:true|false|null)\b/g, (all, string, colon) =>
    colon ? `\x1B[34m${string}\x1B[0m${colon}` : `\x1B[${string ? 32 : 33}m${all}\x1B[0m`);
}

function __docfold_show(value) {
  if (value === undefined) return;
  if (value !== Object(value) || value instanceof DB || value instanceof DBCollection) return print(value);
  if (typeof value.shellPrint === "function") return value.shellPrint();
  print(typeof value === "function" ? tojson(value) : __docfold_paint(tojson(value)));
}

var __docfold_last_value;

/** Follows each statement at the prompt. */
function __docfold_echo(value) {
  __docfold_show(__docfold_last_value = __docfold_loop.await(value));
  // A result that is shown whole has its warnings in it.
  const warned = MapReduceResult._warned;
  MapReduceResult._warned = null;
  if (warned && warned !== __docfold_last_value) warned.warnings.forEach(warning => __docfold_warn(warning));
  __docfold_finish();
}

/** For a line that starts with a dot: a cursor as it was before it was shown. */
function __docfold_rewound(value) {
  if (!(value instanceof DBCommandCursor)) return value;
  if (value instanceof DBQuery) return value.clone();
  if (value._shownBatch && value._shownBatch !== value._batch) throw new Error("this cursor has been read on; run the whole statement again");
  return Object.assign(value, {_at: value._shownFrom ?? value._at});
}

function __docfold_is_plain(value) { return value === Object(value) && Object.getPrototypeOf(value) === Object.prototype; }

/** An item of an array that is no document stands in one as `value`. */
function __docfold_as_document(item) {
  return Object.prototype.toString.call(item) === "[object Object]" ? item : {value: item};
}

(function () {
  const eighths = " ▏▎▍▌▋▊▉";

  /** Adds a document's fields by their dotted paths. */
  function flatten(value, path, cells) {
    const nested = __docfold_is_plain(value) && Object.keys(value).length > 0;
    if (!nested) return cells.set(path, value);
    for (const name of Object.keys(value)) flatten(value[name], path ? `${path}.${name}` : name, cells);
    return cells;
  }

  function isNumeric(value) { return typeof value === "number" || value instanceof NumberLong || value instanceof NumberDecimal; }

  /** On one line, with nothing that a terminal would act on, and no wider than a column may be. */
  function cellText(value, widestCell = 60) {
    const whole = typeof value === "string" ? value : value === undefined ? "" : value instanceof ObjectId ? value.str
      : value instanceof Date || isNumeric(value) ? tojson(value).replace(/^\w+\("?|"?\)$/g, "") : tojson(value, "", true);
    const text = whole.replace(/[\x00-\x1f\x7f-\x9f]/g, control => control < " " ? JSON.stringify(control).slice(1, -1) : "?");
    if (__docfold_width(text) <= widestCell) return text;
    const characters = [...text.slice(0, 2 * widestCell)];
    while (__docfold_width(characters.join("")) >= widestCell) characters.pop();
    return characters.join("") + "…";
  }

  function printColumns(rows, alignsRight) {
    const widths = rows[0].map((_, column) => rows.reduce((widest, row) => Math.max(widest, __docfold_width(row[column])), 0));
    for (const row of rows) {
      print(row.map((text, column) => {
        const padding = " ".repeat(widths[column] - __docfold_width(text));
        return alignsRight[column] ? padding + text : text + padding;
      }).join("  ").trimEnd());
    }
  }

  function table(documents, columns) {
    const rows = documents.map(document => flatten(__docfold_as_document(document), "", new Map()));
    if (rows.length === 0) return print("(no documents)");
    const names = columns.length > 0 ? columns.flat() : [...new Set(rows.flatMap(row => [...row.keys()]))];
    printTable(names.map(name => cellText(name)), rows.map(row => names.map(name => cellText(row.get(name)))),
               names.map(name => rows.every(row => row.get(name) == null || isNumeric(row.get(name)))));
  }

  function printTable(header, body, alignsRight) {
    if (body.length === 0) return print("(no documents)");
    const rule = header.map((title, column) => "-".repeat(body.reduce((widest, row) => Math.max(widest, __docfold_width(row[column])), __docfold_width(title))));
    printColumns([header, rule, ...body], alignsRight);
  }

  /** `field` defaults to the first number outside `_id`. */
  function chart(documents, field) {
    const rows = documents.map(document => flatten(__docfold_as_document(document), "", new Map()));
    if (rows.length === 0) return print("(no documents)");
    const inKey = name => name === "_id" || name.startsWith("_id.");
    const hasNumbers = name => rows.some(row => isNumeric(row.get(name)));
    const chosen = field === undefined ? rows.flatMap(row => [...row.keys()]).find(name => !inKey(name) && hasNumbers(name)) : [field, `value.${field}`].find(hasNumbers);
    if (chosen === undefined) throw new Error(field === undefined ? "there is no number to chart" : `no document has a number at ${field}`);
    // A generated id says less than the first text beside it.
    const hasKey = rows.some(row => [...row].some(([name, part]) => inKey(name) && !(part instanceof ObjectId)));
    const title = hasKey ? undefined : [...rows[0].keys()].find(name => name !== chosen && !inKey(name) && !isNumeric(rows[0].get(name)));
    const isLabel = name => title === undefined ? inKey(name) : name === title;
    const labels = rows.map(row => cellText([...row].filter(([name]) => isLabel(name)).map(([, part]) => cellText(part)).join(" ")));
    const figures = rows.map(row => cellText(row.get(chosen)));
    const sizes = figures.map(figure => Number.isFinite(Number(figure)) ? Number(figure) : 0);
    const widest = texts => texts.reduce((most, text) => Math.max(most, __docfold_width(text)), 0);
    const room = Math.max(10, Math.min(60, __docfold_terminal().columns - widest(labels) - widest(figures) - 5));
    const largest = sizes.reduce((most, size) => Math.max(most, Math.abs(size)), 0) || 1;
    printColumns(sizes.map((size, index) => {
      const length = Math.round(Math.abs(size) / largest * room * 8);
      return [labels[index], figures[index], size < 0 ? "░".repeat(Math.ceil(length / 8)) : "█".repeat(length >> 3) + eighths[length & 7]];
    }), [false, true, false]);
  }

  __docfold.methods(DBCommandCursor.prototype, {
    table(...columns) { table(this.toArray(), columns); },
    chart(field) { chart(this.toArray(), field); },

    shellPrint() {
      if (!this._shownBatch && this.hasNext()) Object.assign(this, {_shownBatch: this._batch, _shownFrom: this._at});
      for (let shown = 0; shown < DBQuery.shellBatchSize && this.hasNext(); shown++) {
        print(__docfold_paint(this._pretty ? tojson(this.next()) : tojson(this.next(), "", true)));
      }
      DBQuery._paged = this.hasNext() ? this : null;
      if (DBQuery._paged) print('Type "it" for more');
    }
  });

  __docfold.methods(MapReduceResult.prototype, {
    _documents() { return this.results ?? this.find().toArray(); },
    table(...columns) { table(this._documents(), columns); },
    chart(field) { chart(this._documents(), field); }
  });

  __docfold.methods(Array.prototype, {
    table(...columns) { table(this, columns); },
    chart(field) { chart(this, field); }
  });

  __docfold.methods(globalThis, {__docfold_cell_text: cellText, __docfold_print_table: printTable});
  DBQuery.shellBatchSize = 20;
  DBQuery._printColumns = printColumns;
})();
