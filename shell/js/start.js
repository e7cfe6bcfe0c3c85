// What a script starts with, and how the value of what was typed is shown.
var db = new DB(__docfold_database);

function __docfold_show(value) {
  if (value === undefined) return;
  if (value !== Object(value)) return print(value);
  return typeof value.shellPrint === "function" && !(value instanceof DB || value instanceof DBCollection) ? value.shellPrint() : printjson(value);
}
