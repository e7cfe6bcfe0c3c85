#include "lib/query/key_pattern.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/query/expression.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::ValueView;

constexpr std::size_t most_fields = 32;

bool is_usable(const Path& path) {
  const auto bad = [](const std::string& part) {
    return part.empty() || (part.starts_with('$') && part != "$id" && part != "$ref" && part != "$db");
  };
  return std::ranges::none_of(path.parts(), bad);
}

/// Follows all the fields' paths together, so that fields in one array stay paired item by item.
class Expansion {
 public:
  Expansion(const std::vector<KeyPattern::KeyField>& fields, KeyPattern::Visitor visitor)
      : fields_(fields), visitor_(visitor) {}

  /// How far one field has come along its path.
  struct Foothold {
    const char* data;
    Type type;
    /// How many parts of the path have been followed; one more than all of them for an item of the last array.
    std::uint16_t depth;
  };
  using Footholds = std::array<Foothold, most_fields>;

  bool expand(Footholds& footholds) const {
    const char* array = nullptr;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!advance(fields_[i].path, footholds[i])) continue;
      if (array != nullptr && array != footholds[i].data) {
        fail(ErrorCode::CannotIndexParallelArrays, "cannot index or sort by parallel arrays ({})",
             fields_[i].path.dotted());
      }
      array = footholds[i].data;
    }
    if (array == nullptr) {
      visit(footholds);
      return false;
    }
    const bson::View items(array);
    if (items.empty()) expand_item(footholds, array, ValueView(Type::Undefined));
    for (const bson::Element& item : items) expand_item(footholds, array, item.value);
    return true;
  }

 private:
  /// Moves along the path to its end, or to an array that has to be expanded, in which case it returns true.
  static bool advance(const Path& path, Foothold& foothold) {
    if (foothold.depth > path.size()) return false;
    const auto [value, rest] = descend(ValueView(foothold.type, foothold.data),
                                       PathParts(path.parts()).subspan(foothold.depth), AtArray::TakePosition);
    foothold = {value.data(), value.type(), static_cast<std::uint16_t>(path.size() - rest.size())};
    return value.is(Type::Array);
  }

  void expand_item(Footholds footholds, const char* array, ValueView item) const {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      Foothold& foothold = footholds[i];
      if (foothold.data != array || foothold.type != Type::Array) continue;
      const bool at_end = foothold.depth == fields_[i].path.size();
      foothold = {item.data(), at_end || item.is(Type::Document) ? item.type() : Type::Missing,
                  static_cast<std::uint16_t>(foothold.depth + (at_end ? 1 : 0))};
    }
    expand(footholds);
  }

  void visit(const Footholds& footholds) const {
    thread_local std::vector<ValueView> values;
    values.clear();
    for (std::size_t i = 0; i < fields_.size(); ++i) values.emplace_back(footholds[i].type, footholds[i].data);
    visitor_(values);
  }

  const std::vector<KeyPattern::KeyField>& fields_;
  KeyPattern::Visitor visitor_;
};

}  // namespace

KeyPattern KeyPattern::for_sort(bson::View specification, const Constants& constants) {
  KeyPattern pattern;
  pattern.collation_ = constants.collation;
  if (specification.count() > most_fields) fail(ErrorCode::BadValue, "a sort can have up to {} fields", most_fields);
  for (const bson::Element& field : specification) {
    if (field.value.is(Type::Document) && field.value.as_document().front().name == "$meta") {
      pattern.fields_.push_back({Path(compile_expression(field.value, constants).plain_path().front()), true});
      continue;
    }
    const std::int64_t direction = field.value.exact_integer().value_or(0);
    // Documents are stored in _id order.
    const bool is_natural = field.name == "$natural" && specification.count() == 1;
    if (is_natural) pattern.collation_ = {};
    const Path path(is_natural ? "_id" : field.name);
    if ((direction != 1 && direction != -1) || !is_usable(path))
      fail(ErrorCode::BadValue, "bad sort specification {}: give fields, each with 1 or -1",
           bson::describe(specification.value()));
    pattern.fields_.push_back({path, direction < 0});
  }
  return pattern;
}

KeyPattern KeyPattern::for_index(bson::View specification, locale::Collation collation) {
  KeyPattern pattern;
  pattern.collation_ = std::move(collation);
  for (const bson::Element& field : specification) {
    if (field.value.is(Type::String)) {
      fail(ErrorCode::CannotCreateIndex, "{} indexes are not supported", bson::describe(field.value));
    }
    if (field.name.ends_with("$**")) fail(ErrorCode::CannotCreateIndex, "wildcard indexes are not supported");
    const double direction = field.value.is_number() ? field.value.to_double() : 0;
    const Path path(field.name);
    if (!(std::abs(direction) > 0) || !is_usable(path)) break;
    pattern.fields_.push_back({path, direction < 0});
  }
  if (pattern.empty() || pattern.fields_.size() != specification.count() || pattern.fields_.size() > most_fields) {
    fail(ErrorCode::CannotCreateIndex, "bad index key pattern {}: give 1 to {} fields, each with 1 or -1",
         bson::describe(specification.value()), most_fields);
  }
  return pattern;
}

PathSet KeyPattern::paths() const {
  PathSet paths;
  for (const KeyField& field : fields_) paths.add(field.path.dotted());
  return paths;
}

bool KeyPattern::for_each(bson::View document, Visitor visitor) const {
  Expansion::Footholds footholds;
  std::fill_n(footholds.begin(), fields_.size(), Expansion::Foothold{document.bytes().data(), Type::Document, 0});
  return Expansion(fields_, visitor).expand(footholds);
}

void KeyPattern::append_key(Buffer& out, std::size_t field, ValueView value) const {
  collation_.append_key(out, value ? value : ValueView(Type::Null), fields_[field].descending);
}

void KeyPattern::append_sort_key(Buffer& out, bson::View document) const {
  // After `$group`, `_id` can be an array. MongoDB sorts by it whole, where any other field gives its first item in
  // order.
  if (fields_.size() == 1 && fields_[0].path.dotted() == "_id") {
    append_key(out, 0, document["_id"]);
    return;
  }
  const std::size_t start = out.size();
  for_each(document, [&](std::span<const ValueView> values) {
    const std::size_t best_size = out.size() - start;
    for (std::size_t i = 0; i < values.size(); ++i) append_key(out, i, values[i]);
    if (best_size == 0) return;
    const std::string_view candidate = out.view(start + best_size);
    const bool better = candidate < out.view(start).substr(0, best_size);
    if (better) std::memmove(out.data() + start, candidate.data(), candidate.size());
    out.truncate(start + (better ? candidate.size() : best_size));
  });
}

}  // namespace docfold::query
