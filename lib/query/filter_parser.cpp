// Compiles a filter: its structure here, and the operators that test a single value in value_tests.cpp.
#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/validate.h"

#include "lib/query/filter.h"
#include "lib/query/value_tests.h"

namespace docfold::query {
namespace {

using bson::Element;
using bson::Type;
using bson::ValueView;
using Kind = Condition::Kind;

constexpr std::pair<std::string_view, Kind> logical_operators[] = {
    {"$and", Kind::All}, {"$or", Kind::Any}, {"$nor", Kind::None}};

bool is_reference_field(std::string_view name) { return name == "$ref" || name == "$id" || name == "$db"; }

bool holds_operators(ValueView value) {
  if (!value.is(Type::Document)) return false;
  const std::string_view first = value.as_document().front().name;
  return first.starts_with('$') && !is_reference_field(first);
}

/// Keeps conjunctions flat, for the planner.
void add(Condition& parent, Condition child) {
  if (parent.kind == Kind::All && child.kind == Kind::All) {
    std::ranges::move(child.children, std::back_inserter(parent.children));
  } else {
    parent.children.push_back(std::move(child));
  }
}

Condition negation(Condition condition) { return {.kind = Kind::None, .children = {std::move(condition)}}; }

Condition at(const Path& path, Condition condition) {
  condition.kind = Kind::AtPath;
  condition.path = path;
  return condition;
}

Condition parse_operators(const Path& path, bson::View operators);

Condition parse_value(const Path& path, ValueView value) {
  return at(path, value.is(Type::Regex) ? regex_test(value, {}) : value_test({"$eq", value}));
}

Condition parse_not(const Path& path, ValueView operand) {
  if (operand.is(Type::Regex)) return negation(parse_value(path, operand));
  if (!operand.is(Type::Document)) fail(ErrorCode::BadValue, "$not needs a regex or a document");
  if (operand.as_document().empty()) fail(ErrorCode::BadValue, "$not cannot be empty");
  return negation(parse_operators(path, operand.as_document()));
}

Condition parse_elem_match(const Path& path, ValueView operand) {
  if (!operand.is(Type::Document)) fail(ErrorCode::BadValue, "$elemMatch needs an Object");
  return at(path, {.test = item_test(operand.as_document()), .items = false, .on_each_item = true});
}

Condition parse_all(const Path& path, ValueView operand) {
  if (!operand.is(Type::Array)) fail(ErrorCode::BadValue, "$all needs an array");
  if (operand.as_document().empty()) return {.kind = Kind::Any};
  const auto is_elem_match = [](ValueView item) {
    return holds_operators(item) && item.as_document().front().name == "$elemMatch";
  };
  const bool of_elem_matches = is_elem_match(operand.as_document().front().value);
  // A condition for each value would read the array once for each. So a long list keeps only its first few, for the
  // planner, and its last, which gives the position for `$`. Plain values between them are looked for in one pass.
  constexpr std::size_t most_leading_conditions = 4;
  Condition all;
  Condition between{.kind = Kind::EachAtPath, .path = path};
  std::size_t left = operand.as_document().count();
  for (const Element& item : operand.as_document()) {
    if (of_elem_matches ? !is_elem_match(item.value) : holds_operators(item.value)) {
      fail(ErrorCode::BadValue, "$all takes either values or $elemMatch conditions");
    }
    const bool is_last = --left == 0;
    const bool is_plain = !of_elem_matches && !item.value.is(Type::Regex) && !item.value.is_nullish();
    if (is_plain && !is_last && all.children.size() >= most_leading_conditions) {
      between.keys.push_back(bson::key_of(item.value));
    } else {
      add(all, of_elem_matches ? parse_operators(path, item.value.as_document()) : parse_value(path, item.value));
    }
  }
  std::ranges::sort(between.keys);
  between.keys.erase(std::unique(between.keys.begin(), between.keys.end()), between.keys.end());
  if (!between.keys.empty()) add(all, std::move(between));
  return all;
}

Condition parse_operator(const Path& path, const Element& element, bson::View siblings) {
  const auto& [name, operand] = element;
  if (name == "$not") return parse_not(path, operand);
  if (name == "$all") return parse_all(path, operand);
  if (name == "$elemMatch") return parse_elem_match(path, operand);
  if (name == "$regex") return at(path, regex_test(operand, siblings["$options"]));
  if (name == "$options") {
    if (!siblings["$regex"]) fail(ErrorCode::BadValue, "$options needs a $regex");
    return {};
  }
  if (name == "$ne" && operand.is(Type::Regex)) fail(ErrorCode::BadValue, "Can't have regex as arg to $ne.");
  if (name == "$ne" || name == "$nin") return negation(at(path, value_test({name == "$ne" ? "$eq" : "$in", operand})));
  const Condition test = at(path, value_test(element));
  return name == "$exists" && !operand.is_truthy() ? negation(test) : test;
}

Condition parse_operators(const Path& path, bson::View operators) {
  Condition all;
  for (const Element& element : operators) add(all, parse_operator(path, element, operators));
  return all;
}

/// `{$gt: 1, $lt: 5}`, applied to an item itself.
class ItemValueTest final : public ValueTestNode {
 public:
  explicit ItemValueTest(Condition condition) : condition_(std::move(condition)) {}

  bool passes(ValueView item) const override { return condition_.matches_value(item); }

 private:
  Condition condition_;
};

/// `{size: 1}`, applied to an item's fields.
class ItemFieldsTest final : public ValueTestNode {
 public:
  explicit ItemFieldsTest(Condition condition) : condition_(std::move(condition)) {}

  bool passes(ValueView item) const override { return item.is_container() && condition_.matches(item.as_document()); }
  PathSet paths() const override { return condition_.paths(); }

 private:
  Condition condition_;
};

struct ParsedFilter {
  bson::OwnedDocument specification;
  Condition root;
};

class FilterParser {
 public:
  /// Null inside `$elemMatch`, where there is no whole document.
  FilterParser(const WhereCompiler* where, const Constants& constants) : where_(where), constants_(constants) {}

  Condition parse(bson::View filter) const {
    Condition all;
    for (const Element& element : filter) {
      if (element.name.starts_with('$') && !is_reference_field(element.name)) {
        add(all, top_level_operator(element));
      } else if (holds_operators(element.value)) {
        add(all, parse_operators(Path(element.name), element.value.as_document()));
      } else {
        add(all, parse_value(Path(element.name), element.value));
      }
    }
    return all;
  }

 private:
  Condition top_level_operator(const Element& element) const {
    const auto& [name, operand] = element;
    for (const auto& [known, kind] : logical_operators) {
      if (name == known) return logical(kind, operand);
    }
    if (name == "$comment") return {};
    if (name == "$text" || name == "$jsonSchema") fail(ErrorCode::BadValue, "{} is not supported", name);
    if (name != "$where" && name != "$expr") fail(ErrorCode::BadValue, "unknown top level operator: {}", name);
    if (where_ == nullptr) fail(ErrorCode::BadValue, "{} can only be applied to the top-level document", name);
    if (name == "$expr") return expression(operand);
    if (!*where_) fail(ErrorCode::BadValue, "$where is not allowed in this context");
    if (!operand.is(Type::String) && !operand.is(Type::Code))
      fail(ErrorCode::BadValue, "$where needs a function or a string");
    return {.kind = Kind::Where, .script = (*where_)(operand.as_string())};
  }

  Condition expression(ValueView operand) const {
    Condition all;
    add_implied_equalities(operand, all);
    add(all, {.kind = Kind::Expr, .expression = compile_expression(operand, constants_)});
    return all;
  }

  /// `{$eq: ["$field", "$$constant"]}` implies an ordinary condition, which an index can serve. A `$lookup` needs that.
  void add_implied_equalities(ValueView operand, Condition& all) const {
    const auto [name, list] = operand.is(Type::Document) ? operand.as_document().front() : Element();
    if (!list.is(Type::Array)) return;
    for (const Element& item : list.as_document()) {
      if (name == "$and") add_implied_equalities(item.value, all);
      const ValueView other = list.as_document()[item.name == "0" ? "1" : "0"];
      if (name != "$eq" || !item.value.is(Type::String) || !other.is(Type::String) ||
          !other.as_string().starts_with("$$"))
        continue;
      const std::string_view field = item.value.as_string();
      const auto constant = constants_.named.find(other.as_string().substr(2));
      if (field.starts_with('$') && !field.starts_with("$$") && constant != constants_.named.end() &&
          !constant->second.is_nullish() && !constant->second.is(Type::Array)) {
        add(all, at(Path(field.substr(1)), equality_test({&constant->second, 1})));
      }
    }
  }

  Condition logical(Kind kind, ValueView operand) const {
    if (!operand.is(Type::Array) || operand.as_document().empty()) {
      fail(ErrorCode::BadValue, "$and/$or/$nor must be a nonempty array");
    }
    Condition combined{.kind = operand.as_document().count() == 1 && kind == Kind::Any ? Kind::All : kind};
    for (const Element& clause : operand.as_document()) {
      if (!clause.value.is(Type::Document)) fail(ErrorCode::BadValue, "$or/$and/$nor entries need to be full objects");
      add(combined, parse(clause.value.as_document()));
    }
    return combined;
  }

  const WhereCompiler* where_;
  const Constants& constants_;
};

}  // namespace

Filter::Filter(bson::View specification, const WhereCompiler& where, const Constants& constants) {
  if (specification.empty()) return;
  bson::check_limits(specification);
  const auto parsed = std::make_shared<ParsedFilter>();
  parsed->specification = bson::OwnedDocument(specification);
  parsed->root = FilterParser(&where, constants).parse(parsed->specification);
  specification_ = parsed->specification;
  root_ = {parsed, &parsed->root};
}

Filter Filter::equal_to_any(const Path& path, std::span<const ValueView> values) {
  Filter filter;
  filter.root_ = std::make_shared<Condition>(at(path, equality_test(values)));
  return filter;
}

bool is_value_condition(bson::View specification) {
  const std::string_view first = specification.front().name;
  const bool top_level =
      first == "$where" || first == "$expr" || first == "$comment" ||
      std::ranges::any_of(logical_operators, [&](const auto& entry) { return entry.first == first; });
  return holds_operators(specification.value()) && !top_level;
}

ValueTest item_test(bson::View specification) {
  if (is_value_condition(specification)) return ValueTest::of<ItemValueTest>(parse_operators(Path(""), specification));
  return ValueTest::of<ItemFieldsTest>(FilterParser(nullptr, {}).parse(specification));
}

}  // namespace docfold::query
