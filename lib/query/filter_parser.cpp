// Compiles a filter: its structure here, and the operators that test a single value in value_tests.cpp.
#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/bson/validate.h"
#include "lib/query/filter.h"
#include "lib/query/json_schema.h"
#include "lib/query/text/text_search.h"
#include "lib/query/value_tests.h"

namespace docfold::query {
namespace {

using bson::Element;
using bson::Type;
using bson::ValueView;
using Kind = Condition::Kind;

constexpr std::pair<std::string_view, Kind> logical_operators[] = {
    {"$and", Kind::All}, {"$or", Kind::Any}, {"$nor", Kind::None}};

bool is_top_level(std::string_view name) {
  constexpr std::string_view names[] = {"$and",        "$or",         "$nor",     "$where",      "$expr",       "$text",
                                        "$jsonSchema", "$sampleRate", "$comment", "$alwaysTrue", "$alwaysFalse"};
  return std::ranges::contains(names, name);
}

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

/// The conditions on one path.
class FieldParser {
 public:
  FieldParser(std::string_view path, const locale::Collation& collation) : path_(path), collation_(collation) {}

  Condition parse_value(ValueView value) const {
    return value.is(Type::Regex) ? parse_regex(value, {}) : test({"$eq", value});
  }

  Condition parse_operators(bson::View operators) const {
    Condition all;
    for (const Element& element : operators) add(all, parse_operator(element, operators));
    return all;
  }

 private:
  Condition test(const Element& operation) const { return at(path_, value_test(operation, collation_)); }

  Condition parse_regex(ValueView pattern, ValueView options) const {
    Condition condition = at(path_, regex_test(pattern, options));
    if (!collation_.is_simple()) condition.bounds.reset();  // texts that start alike need not sort together
    return condition;
  }

  Condition parse_not(ValueView operand) const {
    if (operand.is(Type::Regex)) return negation(parse_value(operand));
    if (!operand.is(Type::Document)) fail(ErrorCode::BadValue, "$not needs a regex or a document");
    if (operand.as_document().empty()) fail(ErrorCode::BadValue, "$not cannot be empty");
    return negation(parse_operators(operand.as_document()));
  }

  Condition parse_elem_match(ValueView operand) const {
    if (!operand.is(Type::Document)) fail(ErrorCode::BadValue, "$elemMatch needs an Object");
    return at(path_, {.test = item_test(operand.as_document(), collation_), .items = false, .on_each_item = true});
  }

  Condition parse_all(ValueView operand) const {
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
    Condition between{.kind = Kind::EachAtPath, .path = path_};
    std::size_t left = operand.as_document().count();
    for (const Element& item : operand.as_document()) {
      if (of_elem_matches ? !is_elem_match(item.value) : holds_operators(item.value)) {
        fail(ErrorCode::BadValue, "$all takes either values or $elemMatch conditions");
      }
      const bool is_last = --left == 0;
      const bool is_plain =
          !of_elem_matches && !item.value.is(Type::Regex) && !item.value.is_nullish() && collation_.is_simple();
      if (is_plain && !is_last && all.children.size() >= most_leading_conditions) {
        between.keys.push_back(bson::key_of(item.value));
      } else {
        add(all, of_elem_matches ? parse_operators(item.value.as_document()) : parse_value(item.value));
      }
    }
    std::ranges::sort(between.keys);
    between.keys.erase(std::unique(between.keys.begin(), between.keys.end()), between.keys.end());
    if (!between.keys.empty()) add(all, std::move(between));
    return all;
  }

  Condition parse_operator(const Element& element, bson::View siblings) const {
    const auto& [name, operand] = element;
    if (name == "$not") return parse_not(operand);
    if (name == "$all") return parse_all(operand);
    if (name == "$elemMatch") return parse_elem_match(operand);
    if (name == "$regex") return parse_regex(operand, siblings["$options"]);
    if (name == "$options") {
      if (!siblings["$regex"]) fail(ErrorCode::BadValue, "$options needs a $regex");
      return {};
    }
    if (name == "$ne" && operand.is(Type::Regex)) fail(ErrorCode::BadValue, "Can't have regex as arg to $ne.");
    if (name == "$ne" || name == "$nin") return negation(test({name == "$ne" ? "$eq" : "$in", operand}));
    return name == "$exists" && !operand.is_truthy() ? negation(test(element)) : test(element);
  }

  Path path_;
  const locale::Collation& collation_;
};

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

  Condition parse(bson::View filter) {
    Condition all;
    for (const Element& element : filter) {
      if (element.name.starts_with('$') && !is_reference_field(element.name)) {
        add(all, top_level_operator(element));
      } else if (holds_operators(element.value)) {
        add(all, FieldParser(element.name, constants_.collation).parse_operators(element.value.as_document()));
      } else {
        add(all, FieldParser(element.name, constants_.collation).parse_value(element.value));
      }
    }
    return all;
  }

 private:
  Condition top_level_operator(const Element& element) {
    const auto& [name, operand] = element;
    for (const auto& [known, kind] : logical_operators) {
      if (name == known) return logical(kind, operand);
    }
    if (name == "$comment") return {};
    if (name == "$alwaysTrue" || name == "$alwaysFalse") {
      if (operand.exact_integer() != 1) fail(ErrorCode::FailedToParse, "{} takes 1", name);
      return {.kind = name == "$alwaysTrue" ? Kind::All : Kind::Any};
    }
    if (name == "$jsonSchema") {
      return {.kind = Kind::Whole,
              .whole = [schema = JsonSchema(operand)](bson::View document) { return !schema.check(document.value()); }};
    }
    if (!is_top_level(name)) fail(ErrorCode::BadValue, "unknown top level operator: {}", name);
    if (where_ == nullptr) fail(ErrorCode::BadValue, "{} can only be applied to the top-level document", name);
    if (name == "$expr") return expression(operand);
    if (name == "$text") return text(operand);
    if (name == "$sampleRate") return sample(operand);
    if (!*where_) fail(ErrorCode::BadValue, "$where is not allowed in this context");
    if (!operand.is(Type::String) && !operand.is(Type::Code))
      fail(ErrorCode::BadValue, "$where needs a function or a string");
    return {.kind = Kind::Whole, .whole = (*where_)(operand.as_string())};
  }

  Condition text(ValueView operand) {
    if (!constants_.text_fields)
      fail(ErrorCode::IndexNotFound, "$text needs a text index, and in a pipeline has to be in the first stage");
    if (std::exchange(has_text_, true)) fail(ErrorCode::BadValue, "a filter can have only one $text");
    const auto search = std::make_shared<const TextSearch>(operand, constants_.text_fields);
    return {.kind = Kind::Whole,
            .whole = [search](bson::View document) { return search->matches(document); },
            .text = search};
  }

  Condition sample(ValueView rate) const {
    if (!rate.is_number() || !(rate.to_double() >= 0 && rate.to_double() <= 1))
      fail(ErrorCode::BadValue, "$sampleRate takes a number from 0 to 1");
    const bson::OwnedDocument chance = bson::make_document([](bson::Builder& out) { out.add("$rand", bson::View()); });
    return {.kind = Kind::Whole,
            .whole = [draw = compile_expression(chance.view().value(), constants_), share = rate.to_double()](
                         bson::View /*document*/) { return evaluate_alone(draw).get().as_double() < share; }};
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
          !constant->second->get().is_nullish() && !constant->second->get().is(Type::Array)) {
        add(all, at(Path(field.substr(1)), equality_test(std::array{constant->second->get()}, constants_.collation)));
      }
    }
  }

  Condition logical(Kind kind, ValueView operand) {
    if (!operand.is(Type::Array) || operand.as_document().empty()) {
      fail(ErrorCode::BadValue, "$and/$or/$nor must be a nonempty array");
    }
    const bool had_text = has_text_;
    Condition combined{.kind = operand.as_document().count() == 1 && kind == Kind::Any ? Kind::All : kind};
    for (const Element& clause : operand.as_document()) {
      if (!clause.value.is(Type::Document)) fail(ErrorCode::BadValue, "$or/$and/$nor entries need to be full objects");
      add(combined, parse(clause.value.as_document()));
    }
    if (kind == Kind::None && has_text_ != had_text) fail(ErrorCode::BadValue, "$text cannot be within $nor");
    return combined;
  }

  const WhereCompiler* where_;
  const Constants& constants_;
  bool has_text_ = false;
};

}  // namespace

Filter::Filter(bson::View specification, const WhereCompiler& where, const Constants& constants)
    : collation_(constants.collation) {
  if (specification.empty()) return;
  bson::check_limits(specification);
  const auto parsed = std::make_shared<ParsedFilter>();
  parsed->specification = bson::OwnedDocument(specification);
  parsed->root = FilterParser(&where, constants).parse(parsed->specification);
  specification_ = parsed->specification;
  root_ = {parsed, &parsed->root};
}

Filter Filter::equal_to_any(const Path& path, std::span<const ValueView> values, const locale::Collation& collation) {
  Filter filter;
  filter.collation_ = collation;
  filter.root_ = std::make_shared<Condition>(at(path, equality_test(values, collation)));
  return filter;
}

bool is_value_condition(bson::View specification) {
  return holds_operators(specification.value()) && !is_top_level(specification.front().name);
}

ValueTest item_test(bson::View specification, const locale::Collation& collation) {
  if (is_value_condition(specification))
    return ValueTest::of<ItemValueTest>(FieldParser("", collation).parse_operators(specification));
  return ValueTest::of<ItemFieldsTest>(FilterParser(nullptr, {.collation = collation}).parse(specification));
}

}  // namespace docfold::query
