#include "mr/script/builtin_traits.h"

#include <span>
#include <unordered_map>

namespace docfold::mr {
namespace {

struct Row {
  unsigned traits;
  /// Separated by spaces.
  std::string_view names;
};

constexpr unsigned only_reads = 0;
constexpr unsigned visits_items = Retains | CallsFirst | PassesThis;

constexpr Row methods[] = {
    // Arrays, Maps and Sets.
    {visits_items, "forEach some every find findIndex findLast findLastIndex"},
    {visits_items | ReturnsFresh, "map filter flatMap"},
    {Retains | CallsFirst, "reduce reduceRight"},
    {Retains | CallsFirst | Mutates, "sort"},
    {Retains | Mutates, "push pop shift unshift splice reverse fill next"},
    {Retains | Mutates | ObservesIdentity, "add set"},
    {Mutates | ObservesIdentity, "delete clear"},
    {Retains | ObservesIdentity, "get"},
    {ObservesIdentity, "indexOf lastIndexOf includes has isPrototypeOf"},
    {Retains | ReturnsFresh, "slice concat flat keys values entries"},
    {Retains, "at valueOf"},
    {only_reads, "join hasOwnProperty propertyIsEnumerable toString toLocaleString toJSON tojson"},
    // Strings and regular expressions. Only one with the flag g or y remembers a place, and effects.cpp looks for
    // those.
    {ReturnsFresh, "split"},
    {CallsSecond, "replace replaceAll"},
    {only_reads,
     "charAt charCodeAt codePointAt substring substr startsWith endsWith repeat localeCompare normalize toLowerCase "
     "toUpperCase toLocaleLowerCase toLocaleUpperCase trim trimStart trimEnd trimLeft trimRight ltrim rtrim pad "
     "padStart padEnd match matchAll search test exec"},
    // Numbers and dates.
    {only_reads,
     "toFixed toPrecision toExponential zeroPad toPercentStr getTime getTimezoneOffset getYear getFullYear getMonth "
     "getDate getDay getHours getMinutes getSeconds getMilliseconds getUTCFullYear getUTCMonth getUTCDate getUTCDay "
     "getUTCHours getUTCMinutes getUTCSeconds getUTCMilliseconds toISOString toDateString toTimeString toUTCString "
     "toGMTString toLocaleDateString toLocaleTimeString"},
    {Mutates,
     "setTime setYear setFullYear setMonth setDate setHours setMinutes setSeconds setMilliseconds setUTCFullYear "
     "setUTCMonth setUTCDate setUTCHours setUTCMinutes setUTCSeconds setUTCMilliseconds"},
    // BSON values.
    {only_reads,
     "equals compare toHexString getTimestamp getInc toNumber hex base64 length subtype getCollection getRef getDb"},
    {Retains, "getId"},
};

constexpr Row functions[] = {
    {only_reads,
     "emit String Number Boolean parseInt parseFloat isNaN isFinite isNumber isString isObject tojson tojsononeline "
     "encodeURI decodeURI encodeURIComponent decodeURIComponent escape unescape hex_md5 bsonWoCompare NumberLong "
     "NumberInt NumberDecimal BinData HexData MD5 Timestamp Code DBPointer Error TypeError RangeError SyntaxError "
     "Symbol assert assert.eq assert.neq assert.lt assert.lte assert.gt assert.gte "
     "String.fromCharCode String.fromCodePoint Number.parseInt Number.parseFloat Number.isNaN Number.isFinite "
     "Number.isInteger Number.isSafeInteger Date.UTC Date.parse Array.isArray Array.avg Array.stdDev Object.hasOwn "
     "Object.bsonsize ObjectId.fromDate"},
    {only_reads,
     "Math.abs Math.ceil Math.floor Math.round Math.trunc Math.fround Math.sign Math.min Math.max Math.pow Math.sqrt "
     "Math.cbrt Math.exp Math.expm1 Math.log Math.log2 Math.log10 Math.log1p Math.sin Math.cos Math.tan Math.asin "
     "Math.acos Math.atan Math.atan2 Math.sinh Math.cosh Math.tanh Math.asinh Math.acosh Math.atanh Math.hypot "
     "Math.imul Math.clz32"},
    {ReturnsFresh,
     "Object.keys Object.keySet Object.getOwnPropertyNames JSON.parse Int8Array Int16Array Int32Array Uint8Array "
     "Uint16Array Uint32Array Float32Array Float64Array"},
    {Retains, "Object RegExp Array.sum JSON.stringify DBRef"},
    {Retains | ReturnsFresh,
     "Array Array.of Object.values Object.entries Object.fromEntries Object.create Object.merge"},
    {Retains | ReturnsFresh | CallsSecond | PassesThis, "Array.from"},
    {Retains | ReturnsFresh | ObservesIdentity, "Map Set Array.unique"},
    {ObservesIdentity, "Object.is Array.contains friendlyEqual"},
    {Retains | MutatesArgument,
     "Object.assign Object.extend Object.defineProperty Object.defineProperties Object.setPrototypeOf Object.freeze "
     "Object.seal Object.preventExtensions"},
    {Retains | MutatesArgument | Varies, "Array.shuffle"},
    {Varies, "Math.random Date.now performance.now"},
    {VariesWhenBare | ReturnsFresh, "Date ISODate ObjectId UUID"},
    {Prints, "print printjson printjsononeline console console.log console.info console.warn console.error"},
    {Reflects, "eval Function Reflect globalThis"},
};

using Index = std::unordered_map<std::string_view, unsigned>;

Index index_by_name(std::span<const Row> rows) {
  Index index;
  for (const Row& row : rows) {
    for (std::size_t begin = 0; begin < row.names.size();) {
      const std::size_t end = std::min(row.names.find(' ', begin), row.names.size());
      index.emplace(row.names.substr(begin, end - begin), row.traits);
      begin = end + 1;
    }
  }
  return index;
}

}  // namespace

Traits Traits::of_method(std::string_view name) {
  static const Index index = index_by_name(methods);
  const auto found = index.find(name);
  return found != index.end() ? Traits(found->second, true) : unknown();
}

Traits Traits::of_function(std::string_view path) {
  static const Index index = index_by_name(functions);
  const auto found = index.find(path);
  return found != index.end() ? Traits(found->second, true) : unknown();
}

}  // namespace docfold::mr
