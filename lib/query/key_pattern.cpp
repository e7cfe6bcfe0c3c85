#include "lib/query/key_pattern.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/key.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::Value;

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
  Expansion(const std::vector<KeyPattern::Field>& fields, KeyPattern::Visitor visitor)
      : fields_(fields), visitor_(visitor) {}

  struct Step {
    const char* data;
    Type type;
    /// How many parts of the path have been followed; one more than all of them for an item of the last array.
    std::uint16_t depth;
  };
  using Steps = std::array<Step, most_fields>;

  bool expand(Steps& steps) const {
    const char* array = nullptr;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!advance(fields_[i].path, steps[i])) continue;
      if (array != nullptr && array != steps[i].data) {
        fail(ErrorCode::CannotIndexParallelArrays, "cannot index or sort by parallel arrays ({})",
             fields_[i].path.dotted());
      }
      array = steps[i].data;
    }
    if (array == nullptr) return visit(steps), false;
    const bson::View items(array);
    if (items.empty()) expand_item(steps, array, Value(Type::Undefined));
    for (const bson::Element& item : items) expand_item(steps, array, item.value);
    return true;
  }

 private:
  /// Moves along the path to its end, or to an array that has to be expanded, in which case it returns true.
  static bool advance(const Path& path, Step& step) {
    Value value(step.type, step.data);
    for (; step.depth < path.size(); ++step.depth) {
      if (value.is(Type::Array) && !array_position(path[step.depth])) break;
      value = value.is_container() ? value.as_document()[path[step.depth]] : Value();
    }
    step = {value.data(), value.type(), step.depth};
    return value.is(Type::Array) && step.depth <= path.size();
  }

  void expand_item(Steps steps, const char* array, Value item) const {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      Step& step = steps[i];
      if (step.data != array || step.type != Type::Array) continue;
      const bool at_end = step.depth == fields_[i].path.size();
      step = {item.data(), at_end || item.is(Type::Document) ? item.type() : Type::Missing,
              static_cast<std::uint16_t>(step.depth + (at_end ? 1 : 0))};
    }
    expand(steps);
  }

  void visit(const Steps& steps) const {
    thread_local std::vector<Value> values;
    values.clear();
    for (std::size_t i = 0; i < fields_.size(); ++i) values.emplace_back(steps[i].type, steps[i].data);
    visitor_(values);
  }

  const std::vector<KeyPattern::Field>& fields_;
  KeyPattern::Visitor visitor_;
};

}  // namespace

KeyPattern KeyPattern::for_sort(bson::View specification) {
  KeyPattern pattern;
  for (const bson::Element& field : specification) {
    const std::int64_t direction = field.value.exact_integer().value_or(0);
    // Documents are stored in _id order.
    const Path path(field.name == "$natural" ? "_id" : field.name);
    if ((direction != 1 && direction != -1) || !is_usable(path) || pattern.fields_.size() == most_fields) {
      fail(ErrorCode::BadValue, "bad sort specification {}: give up to {} fields, each with 1 or -1",
           bson::describe(specification.value()), most_fields);
    }
    pattern.fields_.push_back({path, direction < 0});
  }
  return pattern;
}

KeyPattern KeyPattern::for_index(bson::View specification) {
  KeyPattern pattern;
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

bool KeyPattern::for_each(bson::View document, Visitor visitor) const {
  Expansion::Steps steps;
  std::fill_n(steps.begin(), fields_.size(), Expansion::Step{document.bytes().data(), Type::Document, 0});
  return Expansion(fields_, visitor).expand(steps);
}

void KeyPattern::append_key(Buffer& out, std::size_t field, Value value) const {
  bson::append_key(out, value ? value : Value(Type::Null), fields_[field].descending);
}

void KeyPattern::append_sort_key(Buffer& out, bson::View document) const {
  // After `$group`, `_id` can be an array. MongoDB sorts by it whole, where any other field gives its first item in
  // order.
  if (fields_.size() == 1 && fields_[0].path.dotted() == "_id") return append_key(out, 0, document["_id"]);
  const std::size_t start = out.size();
  for_each(document, [&](std::span<const Value> values) {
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
