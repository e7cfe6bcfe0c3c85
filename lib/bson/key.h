#pragma once

#include <compare>
#include <string>

#include "lib/bson/value.h"

/// The ordered key encoding: bytes that compare, under memcmp, as the values do in MongoDB's order. Numbers that are
/// equal by value get the same bytes, whatever their types, so a key cannot be turned back into its value.
///
/// No key is a prefix of another. Keys can therefore be concatenated, and inverting a key's bits reverses its order.
/// docs/format.md gives the layout, which is part of the stored format.
namespace docfold::bson {

/// A key's first byte. Values of different ranks are never equal.
enum class Rank : char {
  MinKey = 1,
  Undefined,
  Null,
  Number,
  String,
  Document,
  Array,
  Binary,
  ObjectId,
  Boolean,
  Date,
  Timestamp,
  Regex,
  DbPointer,
  Code,
  CodeWithScope,
  MaxKey,
};

/// A missing value ranks with undefined.
Rank rank_of(Type type);

void append_key(Buffer& out, ValueView value);
/// The keys of a double and of a string, for callers that have no BSON at hand.
void append_key(Buffer& out, double number);
void append_key(Buffer& out, std::string_view text);
void append_key(Buffer& out, ValueView value, bool descending);

/// The key of a document of such values: call these with each field in turn, between the first and the last.
void open_document_key(Buffer& out);
void append_field_key(Buffer& out, std::string_view name, double number);
void append_field_key(Buffer& out, std::string_view name, std::string_view text);
void close_document_key(Buffer& out);

std::string key_of(ValueView value);

/// The order of the values' keys.
std::weak_ordering compare(ValueView a, ValueView b);
inline bool equal(ValueView a, ValueView b) { return compare(a, b) == 0; }

/// Keys from `begin` up to but not including `end`. An empty `end` means no bound.
struct KeyRange {
  std::string begin;
  std::string end;

  /// All the keys that start with `prefix`.
  static KeyRange with_prefix(std::string prefix);

  bool empty() const { return !end.empty() && begin >= end; }
  bool ends_before(std::string_view key) const { return !end.empty() && key >= end; }
  KeyRange intersect(const KeyRange& other) const;
};

}  // namespace docfold::bson
