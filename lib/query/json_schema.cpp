// Each keyword becomes a rule. A rule passes any value that is not of the type that it is about.
#include "lib/query/json_schema.h"

#include <algorithm>
#include <set>

#include "lib/base/fail.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/bson/json_writer.h"
#include "lib/query/number.h"
#include "lib/query/value_tests.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::ValueView;
using Rule = JsonSchema::Rule;
using Verdict = std::optional<Violation>;

struct Keyword {
  std::string_view name;
  ValueView operand;
  /// All of the schema that has it.
  bson::View siblings;

  void require(bool holds, std::string_view wanted) const {
    if (!holds)
      fail(ErrorCode::FailedToParse, "'{}' of $jsonSchema must be {}, not {}", name, wanted, bson::describe(operand));
  }
  bson::View object() const {
    require(operand.is(Type::Document), "an object");
    return operand.as_document();
  }
  bool boolean() const {
    require(operand.is(Type::Boolean), "true or false");
    return operand.as_boolean();
  }
  std::vector<ValueView> list() const {
    require(operand.is(Type::Array) && !operand.as_document().empty(), "an array that is not empty");
    return items_of(operand.as_document());
  }

  Violation broken_by(ValueView value) const {
    return {"", name, fmt::format("is {}, and breaks {}: {}", bson::describe(value), name, bson::describe(operand))};
  }
  Rule holds_if(auto passes) const {
    return
        [*this, passes = std::move(passes)](ValueView value) { return passes(value) ? Verdict() : broken_by(value); };
  }
};

Verdict within(std::string_view part, Verdict verdict) {
  if (verdict) verdict->path = verdict->path.empty() ? std::string(part) : fmt::format("{}.{}", part, verdict->path);
  return verdict;
}

/// A rule that `check`s each field or item, until one fails.
Rule for_each_in(Type container, auto check) {
  return [container, check = std::move(check)](ValueView value) -> Verdict {
    for (const bson::Element& element : value.is(container) ? value.as_document() : bson::View()) {
      if (Verdict verdict = check(element)) return within(element.name, std::move(verdict));
    }
    return {};
  };
}

/// To JSON, the order of an object's fields means nothing.
std::string unordered_key(ValueView value) {
  if (!value.is_container()) return bson::key_of(value);
  std::set<std::string> fields;
  for (const auto& [name, part] : value.as_document()) fields.insert(std::string(name) + '\0' + unordered_key(part));
  std::string key(1, static_cast<char>(bson::rank_of(value.type())));
  for (const std::string& field : fields) key += '\1' + field;
  return key + '\0';
}

std::set<std::string> keys_of(std::span<const ValueView> values) {
  std::set<std::string> keys;
  for (const ValueView value : values) keys.insert(unordered_key(value));
  return keys;
}

std::vector<std::string_view> distinct_names(const Keyword& keyword, std::span<const ValueView> values) {
  keyword.require(keys_of(values).size() == values.size(), "free of repeats");
  std::vector<std::string_view> names;
  for (const ValueView value : values) {
    keyword.require(value.is(Type::String), "made of strings");
    names.push_back(value.as_string());
  }
  return names;
}

Rule of_type(const Keyword& keyword) {
  constexpr std::string_view json_types[] = {"object", "array", "number", "boolean", "string", "null"};
  if (keyword.siblings["type"] && keyword.siblings["bsonType"])
    fail(ErrorCode::FailedToParse, "$jsonSchema cannot have both type and bsonType");
  const std::vector<std::string_view> names = distinct_names(keyword, one_or_many(keyword.operand));
  const bson::OwnedValue bson_names = bson::make_value(bson::array([&](bson::Builder& out) {
    for (const std::string_view name : names) {
      keyword.require(keyword.name != "type" || std::ranges::contains(json_types, name),
                      "among the types of JSON; bsonType takes those of BSON");
      out.push(keyword.name == "type" && name == "boolean" ? "bool" : name);
    }
  }));
  return keyword.holds_if(value_test({"$type", bson_names.get()}, {}).test);
}

Rule among(const Keyword& keyword) {
  const std::set<std::string> keys = keys_of(keyword.list());
  keyword.require(keys.size() == keyword.list().size(), "free of repeats");
  return keyword.holds_if([keys](ValueView value) { return keys.contains(unordered_key(value)); });
}

template <bool IsLeast>
Rule bounded(const Keyword& keyword) {
  keyword.require(keyword.operand.is_number(), "a number");
  const bool is_exclusive = keyword.siblings[IsLeast ? "exclusiveMinimum" : "exclusiveMaximum"].is_truthy();
  const std::string_view comparison = IsLeast ? (is_exclusive ? "$gt" : "$gte") : (is_exclusive ? "$lt" : "$lte");
  return keyword.holds_if([test = value_test({comparison, keyword.operand}, {}).test](ValueView value) {
    return !value.is_number() || test(value);
  });
}

Rule exclusive(const Keyword& keyword) {
  keyword.boolean();
  keyword.require(static_cast<bool>(keyword.siblings[keyword.name == "exclusiveMinimum" ? "minimum" : "maximum"]),
                  "beside its bound");
  return {};
}

Rule multiple(const Keyword& keyword) {
  keyword.require(keyword.operand.is_number() && compare_number(keyword.operand, 0) > 0, "a number above 0");
  return keyword.holds_if([step = bson::Decimal(keyword.operand)](ValueView value) {
    return !value.is_number() || bson::Decimal(value) % step == bson::Decimal();
  });
}

template <Type Counted, bool IsLeast>
Rule sized(const Keyword& keyword) {
  const std::int64_t bound = keyword.operand.exact_integer().value_or(-1);
  keyword.require(bound >= 0, "a whole number that is not negative");
  return keyword.holds_if([bound](ValueView value) {
    if (!value.is(Counted)) return true;
    const std::size_t size =
        Counted == Type::String ? count_code_points(value.as_string()) : value.as_document().count();
    return IsLeast ? std::cmp_greater_equal(size, bound) : std::cmp_less_equal(size, bound);
  });
}

Rule matching(const Keyword& keyword) {
  keyword.require(keyword.operand.is(Type::String), "a string");
  return keyword.holds_if([regex = Regex(keyword.operand.as_string(), "")](ValueView value) {
    return !value.is(Type::String) || regex.find(value.as_string());
  });
}

Rule required(const Keyword& keyword) {
  return [names = distinct_names(keyword, keyword.list()), rule = keyword.name](ValueView value) -> Verdict {
    for (const std::string_view name : names) {
      if (value.is(Type::Document) && !value.as_document()[name])
        return Violation{std::string(name), rule, fmt::format("is missing, and breaks {}", rule)};
    }
    return {};
  };
}

Rule properties(const Keyword& keyword) {
  std::map<std::string_view, JsonSchema> schemas;
  for (const auto& [name, schema] : keyword.object()) schemas.emplace(name, JsonSchema(schema));
  return for_each_in(Type::Document, [schemas](const bson::Element& field) {
    const auto schema = schemas.find(field.name);
    return schema != schemas.end() ? schema->second.check(field.value) : Verdict();
  });
}

Rule pattern_properties(const Keyword& keyword) {
  std::vector<std::pair<Regex, JsonSchema>> schemas;
  for (const auto& [pattern, schema] : keyword.object()) schemas.emplace_back(Regex(pattern, ""), JsonSchema(schema));
  return for_each_in(Type::Document, [schemas](const bson::Element& field) -> Verdict {
    for (const auto& [pattern, schema] : schemas) {
      if (Verdict verdict = pattern.find(field.name) ? schema.check(field.value) : Verdict()) return verdict;
    }
    return {};
  });
}

/// For a keyword that takes a schema, or else whether there may be any such value.
Rule schema_or_boolean(const Keyword& keyword) {
  if (keyword.operand.is(Type::Boolean))
    return keyword.holds_if([allows = keyword.boolean()](ValueView) { return allows; });
  return [schema = JsonSchema(keyword.operand)](ValueView value) { return schema.check(value); };
}

Rule other_properties(const Keyword& keyword) {
  const auto sibling = [&](std::string_view name) {
    return keyword.siblings[name].is(Type::Document) ? keyword.siblings[name].as_document() : bson::View();
  };
  std::vector<Regex> patterns;
  for (const bson::Element& pattern : sibling("patternProperties")) patterns.emplace_back(pattern.name, "");
  return for_each_in(Type::Document, [named = sibling("properties"), patterns,
                                      rule = schema_or_boolean(keyword)](const bson::Element& field) {
    const auto covers = [&](const Regex& pattern) { return pattern.find(field.name).has_value(); };
    return named[field.name] || std::ranges::any_of(patterns, covers) ? Verdict() : rule(field.value);
  });
}

Rule all_of(std::vector<Rule> rules) {
  return [rules = std::move(rules)](ValueView value) -> Verdict {
    for (const Rule& rule : rules) {
      if (Verdict verdict = rule(value)) return verdict;
    }
    return {};
  };
}

Rule dependencies(const Keyword& keyword) {
  std::vector<Rule> rules;
  for (const auto& [name, needs] : keyword.object()) {
    const Keyword dependency{keyword.name, needs, {}};
    dependency.require(needs.is_container(), "made of schemas and arrays of names");
    rules.emplace_back([name = name, rule = needs.is(Type::Array) ? required(dependency)
                                                                  : schema_or_boolean(dependency)](ValueView value) {
      return value.is(Type::Document) && value.as_document()[name] ? rule(value) : Verdict();
    });
  }
  return all_of(std::move(rules));
}

Rule items(const Keyword& keyword) {
  std::vector<JsonSchema> schemas;
  for (const ValueView schema : one_or_many(keyword.operand)) schemas.emplace_back(schema);
  return for_each_in(Type::Array, [schemas, by_position = keyword.operand.is(Type::Array)](const bson::Element& item) {
    const std::size_t position = by_position ? array_position(item.name).value_or(0) : 0;
    return position < schemas.size() ? schemas[position].check(item.value) : Verdict();
  });
}

Rule other_items(const Keyword& keyword) {
  const ValueView listed = keyword.siblings["items"];
  const std::size_t first = listed.is(Type::Array) ? listed.as_document().count() : SIZE_MAX;
  return for_each_in(Type::Array, [first, rule = schema_or_boolean(keyword)](const bson::Element& item) {
    return array_position(item.name) >= first ? rule(item.value) : Verdict();
  });
}

Rule unique_items(const Keyword& keyword) {
  return keyword.holds_if([is_asked = keyword.boolean()](ValueView value) {
    return !is_asked || !value.is(Type::Array) ||
           keys_of(items_of(value.as_document())).size() == value.as_document().count();
  });
}

/// `allOf`, `anyOf`, `oneOf` and `not`.
Rule combination(const Keyword& keyword) {
  std::vector<Rule> rules;
  for (const ValueView schema : keyword.name == "not" ? std::vector{keyword.operand} : keyword.list())
    rules.emplace_back([compiled = JsonSchema(schema)](ValueView value) { return compiled.check(value); });
  if (keyword.name == "allOf") return all_of(std::move(rules));
  return keyword.holds_if([rules, name = keyword.name](ValueView value) {
    const auto passed = std::ranges::count_if(rules, [value](const Rule& rule) { return !rule(value); });
    return name == "anyOf" ? passed > 0 : passed == (name == "oneOf" ? 1 : 0);
  });
}

Rule remark(const Keyword& keyword) {
  keyword.require(keyword.operand.is(Type::String), "a string");
  return {};
}

constexpr std::pair<std::string_view, Rule (*)(const Keyword&)> keywords[] = {
    {"type", of_type},
    {"bsonType", of_type},
    {"enum", among},
    {"minimum", bounded<true>},
    {"maximum", bounded<false>},
    {"exclusiveMinimum", exclusive},
    {"exclusiveMaximum", exclusive},
    {"multipleOf", multiple},
    {"minLength", sized<Type::String, true>},
    {"maxLength", sized<Type::String, false>},
    {"pattern", matching},
    {"required", required},
    {"properties", properties},
    {"patternProperties", pattern_properties},
    {"additionalProperties", other_properties},
    {"dependencies", dependencies},
    {"minProperties", sized<Type::Document, true>},
    {"maxProperties", sized<Type::Document, false>},
    {"items", items},
    {"additionalItems", other_items},
    {"uniqueItems", unique_items},
    {"minItems", sized<Type::Array, true>},
    {"maxItems", sized<Type::Array, false>},
    {"allOf", combination},
    {"anyOf", combination},
    {"oneOf", combination},
    {"not", combination},
    {"title", remark},
    {"description", remark},
};

}  // namespace

std::string Violation::to_string() const {
  return fmt::format("{} {}{}", path.empty() ? "the document" : fmt::format("'{}'", path), complaint,
                     description.empty() ? "" : fmt::format(" ({})", description));
}

JsonSchema::JsonSchema(ValueView specification) {
  if (!specification.is(Type::Document))
    fail(ErrorCode::TypeMismatch, "a schema of $jsonSchema must be an object, not {}", bson::describe(specification));
  for (const auto& [name, operand] : specification.as_document()) {
    const auto* known = std::ranges::find(keywords, name, [](const auto& row) { return row.first; });
    if (known == std::end(keywords))
      fail(ErrorCode::FailedToParse, "$jsonSchema does not support the keyword '{}'", name);
    if (Rule rule = known->second({name, operand, specification.as_document()})) rules_.push_back(std::move(rule));
    if (name == "description") description_ = operand.as_string();
  }
}

std::optional<Violation> JsonSchema::check(ValueView value) const {
  for (const Rule& rule : rules_) {
    Verdict verdict = rule(value);
    if (!verdict) continue;
    if (verdict->path.empty() && verdict->description.empty()) verdict->description = description_;
    return verdict;
  }
  return {};
}

}  // namespace docfold::query
