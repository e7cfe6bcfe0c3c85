#include "mr/analysis/builtin_traits.h"

#include <span>
#include <unordered_map>

#include "lib/base/text.h"

namespace docfold::mr {
namespace {

/// A name in several rows has the traits of them all.
struct TraitRow {
  std::uint32_t traits;
  /// Separated by spaces.
  std::string_view names;
};

constexpr std::uint32_t only_reads = 0;
constexpr std::uint32_t takes_callback = Retains | CallsFirst | PassesThis;
constexpr std::uint32_t anything = Mutates | MutatesArgument | Retains | ObservesIdentity;

constexpr TraitRow members[] = {
    // Objects and functions.
    {Inherited, "hasOwnProperty propertyIsEnumerable toString toLocaleString tojson getCollection getRef getDb"},
    {Inherited | Retains, "valueOf getId"},
    {Inherited | ObservesIdentity, "isPrototypeOf"},
    {Inherited | anything, "__defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__"},
    {Inherited | LeadsOutside | anything, "constructor __proto__"},
    {LeadsOutside | anything, "callee"},
    {Forwards | anything, "call apply bind"},
    // Arrays, Maps and Sets.
    {takes_callback | OnlyVisitsItems, "forEach some every findIndex findLastIndex"},
    {takes_callback | OnlyVisitsItems | ReturnsFresh, "map flatMap"},
    {takes_callback, "find findLast"},
    {takes_callback | ReturnsFresh, "filter"},
    {Retains | CallsFirst, "reduce reduceRight"},
    {Retains | CallsFirst | Mutates, "sort"},
    {Retains | Mutates, "push pop shift unshift splice reverse fill next"},
    {Retains | Mutates | ObservesIdentity, "add set"},
    {Mutates | ObservesIdentity, "delete clear"},
    {Retains | ObservesIdentity, "get"},
    {ObservesIdentity, "indexOf lastIndexOf includes has"},
    {Retains | ReturnsFresh, "slice concat flat"},
    {Retains | ReturnsFresh | ReturnsIterator, "keys values entries"},
    {Retains, "at"},
    {only_reads, "join toJSON"},
    // Strings and regular expressions. Only one with the flag g or y keeps a place, and effects.cpp looks for those.
    {ReturnsFresh, "split"},
    {ReturnsIterator, "matchAll"},
    {CallsSecond, "replace replaceAll"},
    {only_reads,
     "charAt charCodeAt codePointAt substring substr startsWith endsWith repeat localeCompare normalize toLowerCase "
     "toUpperCase toLocaleLowerCase toLocaleUpperCase trim trimStart trimEnd trimLeft trimRight ltrim rtrim pad "
     "padStart padEnd match search test exec"},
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
    {only_reads, "equals compare toHexString getTimestamp getInc toNumber hex base64 length subtype"},
};

constexpr TraitRow globals[] = {
    {Vital | Primitive, "undefined NaN Infinity"},
    {Vital | HoldsNumbers, "Math Number"},
    {Vital, "Object Array String Date JSON emit"},
    {only_reads,
     "Boolean parseInt parseFloat isNaN isFinite isNumber isString isObject tojson tojsononeline encodeURI decodeURI "
     "encodeURIComponent decodeURIComponent escape unescape hex_md5 bsonWoCompare NumberLong NumberInt NumberDecimal "
     "BinData HexData MD5 Timestamp Code DBPointer Error TypeError RangeError SyntaxError Symbol"},
    {only_reads,
     "assert assert.eq assert.neq assert.lt assert.lte assert.gt assert.gte String.fromCharCode String.fromCodePoint "
     "Number.parseInt Number.parseFloat Number.isNaN Number.isFinite Number.isInteger Number.isSafeInteger Date.UTC "
     "Date.parse Array.isArray Array.avg Array.stdDev Object.hasOwn Object.bsonsize ObjectId.fromDate"},
    {only_reads,
     "Math.abs Math.ceil Math.floor Math.round Math.trunc Math.fround Math.sign Math.min Math.max Math.pow Math.sqrt "
     "Math.cbrt Math.exp Math.expm1 Math.log Math.log2 Math.log10 Math.log1p Math.sin Math.cos Math.tan Math.asin "
     "Math.acos Math.atan Math.atan2 Math.sinh Math.cosh Math.tanh Math.asinh Math.acosh Math.atanh Math.hypot "
     "Math.imul Math.clz32"},
    {ReturnsFresh,
     "Object.keys Object.keySet Object.getOwnPropertyNames JSON.parse Int8Array Int16Array Int32Array Uint8Array "
     "Uint16Array Uint32Array Float32Array Float64Array"},
    {Retains, "Object RegExp Array.sum JSON.stringify DBRef"},
    {Retains | ReturnsFresh, "Array Array.of Object.values Object.entries Object.create Object.merge"},
    {Retains | ReturnsFresh | Drains, "Object.fromEntries"},
    {Retains | ReturnsFresh | Drains | CallsSecond | PassesThis, "Array.from"},
    {Retains | ReturnsFresh | Drains | ObservesIdentity, "Map Set"},
    {Retains | ReturnsFresh | ObservesIdentity, "Array.unique"},
    {ObservesIdentity, "Object.is Array.contains friendlyEqual"},
    {Retains | MutatesArgument,
     "Object.assign Object.extend Object.defineProperty Object.defineProperties Object.setPrototypeOf Object.freeze "
     "Object.seal Object.preventExtensions"},
    {Retains | MutatesArgument | Varies, "Array.shuffle"},
    {Varies, "Math.random Date.now performance.now"},
    {VariesWhenBare | ReturnsFresh, "Date ISODate ObjectId UUID"},
    {Prints, "print printjson printjsononeline console console.log console.info console.warn console.error"},
    {Reflects | anything, "eval Function Reflect globalThis"},
};

using TraitsByName = std::unordered_map<std::string_view, std::uint32_t>;

TraitsByName index_by_name(std::span<const TraitRow> rows) {
  TraitsByName index;
  for (const TraitRow& row : rows) {
    for (const std::string_view name : words_of(row.names)) index[name] |= row.traits;
  }
  return index;
}

}  // namespace

Traits Traits::of_member(std::string_view name) {
  static const TraitsByName index = index_by_name(members);
  const auto found = index.find(name);
  return found != index.end() ? Traits(found->second, true) : unknown();
}

Traits Traits::of_global(std::string_view path) {
  static const TraitsByName index = index_by_name(globals);
  const auto found = index.find(path);
  return found != index.end() ? Traits(found->second, true) : unknown();
}

}  // namespace docfold::mr
