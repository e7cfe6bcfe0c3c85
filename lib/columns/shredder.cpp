// One column at a time, from the root down: a column's values are written to its chunk, and on the way their parts are
// dealt out to the columns below, which then get the same treatment. Chunks are numbered in that order.
#include "lib/columns/shredder.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <unordered_map>

#include "lib/columns/chunk_writer.h"

namespace docfold::columns {
namespace {

using bson::Type;
using Slots = std::vector<bson::ValueView>;

/// Past this many names in one column, the keys are probably data, and its objects stay whole.
constexpr std::size_t most_fields = 100;
constexpr std::size_t most_top_level_fields = 500;
constexpr std::size_t most_columns = 1000;
constexpr int deepest = 16;

bool is_name_of(std::size_t position, std::string_view name) {
  std::array<char, 10> digits;
  return same_bytes(name, {digits.data(), std::to_chars(digits.begin(), digits.end(), position).ptr});
}

/// The values of a column's objects, by name.
class FieldDealer {
 public:
  struct DealtField {
    std::string_view name;
    Slots slots = {};
    /// The field that came after it last time, which is nearly always the next again.
    std::size_t successor = 0;
    /// The last object that had it.
    const char* holder = nullptr;
  };

  /// `objects` is how many it may be given.
  FieldDealer(std::size_t most, std::size_t objects) : most_(most), objects_(objects) {}

  /// Writes the object's shape. False if there are now too many names, or it repeats one.
  bool deal(bson::View object, Buffer& shape) {
    shape.clear();
    shape.extend(bson::length_size);
    std::size_t previous = SIZE_MAX;
    for (const auto& [name, value] : object) {
      const std::size_t guess = previous == SIZE_MAX ? first_ : fields_[previous].successor;
      const std::size_t place = guess < fields_.size() && same_bytes(fields_[guess].name, name) ? guess : find(name);
      if (place == most_ || fields_[place].holder == object.bytes().data()) return false;
      fields_[place].holder = object.bytes().data();
      (previous == SIZE_MAX ? first_ : fields_[previous].successor) = place;
      fields_[place].slots.push_back(value);
      shape.append_number(static_cast<std::uint16_t>(place));
      previous = place;
    }
    store(shape.data(), static_cast<std::uint32_t>(shape.size()));
    return true;
  }

  std::vector<DealtField>& fields() { return fields_; }

 private:
  std::size_t find(std::string_view name) {
    const auto [entry, is_new] = places_.emplace(name, fields_.size());
    if (is_new && entry->second < most_) fields_.push_back({name});
    // The first few names are mostly in every object.
    constexpr std::size_t likely_fields = 16;
    if (is_new && entry->second < likely_fields) fields_.back().slots.reserve(objects_);
    return entry->second;
  }

  std::size_t most_;
  std::size_t objects_;
  std::size_t first_ = 0;
  std::vector<DealtField> fields_;
  std::unordered_map<std::string_view, std::size_t> places_;
};

class Shredder {
 public:
  std::optional<ShreddedSegment> shred(const Slots& documents) && {
    if (!try_splitting(documents, most_top_level_fields, 0)) return std::nullopt;
    return std::move(segment_);
  }

 private:
  void write_column(const Slots& slots, int depth) {
    const bool has_room = depth < deepest && columns_ < most_columns;
    if (!has_room || std::ranges::none_of(slots, &bson::ValueView::is_container) ||
        !try_splitting(slots, most_fields, depth))
      write_whole(slots);
  }

  void write_whole(const Slots& slots) {
    ChunkWriter chunk(false);
    for (const bson::ValueView value : slots) chunk.add(value.type(), value.payload());
    describe(chunk, 0, false);
  }

  /// False, with nothing written, if the objects have too many names, or a value could not be put together again.
  bool try_splitting(const Slots& slots, std::size_t most_names, int depth) {
    ChunkWriter chunk(true);
    FieldDealer dealer(most_names, slots.size());
    Slots items;
    Buffer entry;
    for (const bson::ValueView value : slots) {
      if (value.is(Type::Document)) {
        if (!dealer.deal(value.as_document(), entry)) return false;
        chunk.add(shape_type, entry.view());
      } else if (value.is(Type::Array)) {
        if (!deal_items(value.as_document(), items, entry)) return false;
        chunk.add(list_type, entry.view());
      } else {
        chunk.add(value.type(), value.payload());
      }
    }
    describe(chunk, dealer.fields().size(), !items.empty());
    columns_ += dealer.fields().size() + 1;
    for (FieldDealer::DealtField& field : dealer.fields()) {
      segment_.schema.append_sized(field.name);
      // A scan looks for changed documents by their whole `_id`.
      const bool is_id = depth == 0 && field.name == "_id";
      write_column(std::exchange(field.slots, {}), is_id ? deepest : depth + 1);
    }
    if (!items.empty()) write_column(items, depth + 1);
    return true;
  }

  /// False unless the items are named 0, 1, 2 and so on. BSON from outside need not have them so.
  static bool deal_items(bson::View array, Slots& items, Buffer& list) {
    const std::size_t before = items.size();
    for (const bson::Element& item : array) {
      if (!is_name_of(items.size() - before, item.name)) return false;
      items.push_back(item.value);
    }
    list.clear();
    list.append_number(static_cast<std::uint32_t>(2 * bson::length_size));
    list.append_number(static_cast<std::uint32_t>(items.size() - before));
    return true;
  }

  void describe(const ChunkWriter& chunk, std::size_t fields, bool has_items) {
    segment_.chunks.push_back(chunk.finish());
    segment_.schema.append_varint(2 * fields + (has_items ? 1 : 0));
  }

  ShreddedSegment segment_;
  /// Written, or sure to be.
  std::size_t columns_ = 0;
};

}  // namespace

std::optional<ShreddedSegment> shred(std::span<const bson::View> documents) {
  assert(!documents.empty() && documents.size() <= most_rows);
  Slots slots;
  slots.reserve(documents.size());
  for (const bson::View document : documents) slots.push_back(document.value());
  return Shredder().shred(slots);
}

}  // namespace docfold::columns
