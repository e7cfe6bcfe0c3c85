// How a stretch of documents, a segment, is laid out as columns. docs/format.md has the bytes.
//
// Columns form a tree that follows the documents. The root has a slot for each document. Where a slot holds an object,
// the column keeps only its *shape*, the names of its fields in order, and each field's value goes to the column of
// that name below. Where it holds an array, the column keeps only its length, and the items go to one column below. Any
// other value stays in the column as BSON, and so does an object that is kept whole.
//
// A column is stored as one *chunk*: a dictionary of entries, and for each slot the code of its entry. The segment's
// *schema* lists the columns, in the order of their chunks.
#pragma once

#include <cstdint>

#include "lib/bson/value.h"

namespace docfold::columns {

/// Entries are tagged values. These two tags are not BSON's. Each has a sized payload, whose size is 4 bytes as in
/// BSON: for a shape, 2 bytes for each field's place among the column's children; for a list, 4 bytes of length.
inline constexpr auto shape_type = static_cast<bson::Type>(0x40);
inline constexpr auto list_type = static_cast<bson::Type>(0x41);

inline constexpr std::size_t most_rows = 1 << 15;
/// In a segment that is made in memory, of another's items.
inline constexpr std::size_t most_unwound_rows = 8 * most_rows;

/// How a chunk holds its dictionary.
enum class Packing : std::uint8_t {
  /// Tagged values, end to end.
  Tagged,
  /// Values of one type and size: all their first bytes, then all their second, and so on. A place at which they all
  /// agree is stored once. That does for numbers, dates and ids what delta coding would.
  Planes,
  /// Tagged values, compressed by Zstandard. Long ones would double a store's size with the store's own, quicker
  /// method.
  Compressed,
};

/// In place of the width of a code: each slot has the entry of its own number.
inline constexpr std::uint8_t codes_are_slots = 0xFF;

}  // namespace docfold::columns
