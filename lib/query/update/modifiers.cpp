#include "lib/query/update/modifiers.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/options.h"
#include "lib/query/filter.h"
#include "lib/query/number.h"

namespace docfold::query {
namespace {

using bson::Element;
using bson::Type;
using bson::ValueView;
using Items = std::vector<ValueView>;

Modifier set(const Element& field) {
  return {[operand = field.value](ValueView, Buffer& out) { return bson::write(out, operand); }};
}

template <bool Multiplies>
Modifier arithmetic(const Element& field) {
  const std::string_view name = Multiplies ? "$mul" : "$inc";
  if (!field.value.is_number())
    fail(ErrorCode::TypeMismatch, "{} of '{}' needs a number, not {}", name, field.name, bson::describe(field.value));
  return {[field, name](ValueView current, Buffer& out) {
    if (!current)
      return Multiplies ? multiply(out, field.value, ValueView(Type::Int32, "\0\0\0")) : bson::write(out, field.value);
    if (!current.is_number())
      fail(ErrorCode::TypeMismatch, "Cannot apply {} to '{}', which is of non-numeric type {}", name, field.name,
           type_name(current.type()));
    const Type type = (Multiplies ? multiply : add)(out, current, field.value);
    if (type == Type::Double && current.is_integer() && field.value.is_integer())
      fail(ErrorCode::BadValue, "{} of '{}' overflows a long", name, field.name);
    return type;
  }};
}

template <bool Greater>
Modifier extreme(const Element& field) {
  return {[operand = field.value](ValueView current, Buffer& out) {
    return !current || (Greater ? bson::compare(operand, current) > 0 : bson::compare(operand, current) < 0)
               ? bson::write(out, operand)
               : Type::Missing;
  }};
}

Modifier current_date(const Element& field) {
  const ValueView named = field.value.is(Type::Document) && field.value.as_document().count() == 1
                              ? field.value.as_document()["$type"]
                              : ValueView();
  const std::string_view type = field.value.is(Type::Boolean) ? "date"
                                : named.is(Type::String)      ? named.as_string()
                                                              : "";
  if (type != "date" && type != "timestamp")
    fail(ErrorCode::BadValue, "$currentDate takes true, {{$type: 'date'}} or {{$type: 'timestamp'}}");
  return {[type](ValueView, Buffer& out) {
    static std::atomic<std::uint32_t> increment = 0;
    const std::int64_t millis = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    if (type == "date") return bson::write(out, bson::Date{millis});
    const std::int64_t seconds = millis / 1000;
    const std::uint32_t ordinal = ++increment;
    out.append_number(seconds << 32 | ordinal);
    return Type::Timestamp;
  }};
}

Modifier bitwise(const Element& field) {
  const bson::View steps = field.value.is(Type::Document) ? field.value.as_document() : bson::View();
  const auto is_step = [](const Element& step) {
    return (step.name == "and" || step.name == "or" || step.name == "xor") && step.value.is_integer();
  };
  if (steps.empty() || !std::ranges::all_of(steps, is_step))
    fail(ErrorCode::BadValue, "$bit takes an object of 'and', 'or' and 'xor', each with an int or a long");
  return {[field, steps](ValueView current, Buffer& out) {
    if (current && !current.is_integer())
      fail(ErrorCode::BadValue, "Cannot apply $bit to '{}', which is of type {}", field.name,
           type_name(current.type()));
    std::int64_t bits = current ? current.as_integer() : 0;
    Type type = current ? current.type() : Type::Int32;
    for (const auto& [name, mask] : steps) {
      bits = name == "and"  ? bits & mask.as_integer()
             : name == "or" ? bits | mask.as_integer()
                            : bits ^ mask.as_integer();
      type = wider(type, mask.type());
    }
    return write_integer(out, bits, type);
  }};
}

Items items_of(bson::View array) {
  Items items;
  for (const Element& item : array) items.push_back(item.value);
  return items;
}

/// A modifier that edits an array's items. Unless it `creates`, it leaves a missing field alone.
Modifier on_items(std::string_view name, const Element& field, bool creates, std::function<void(Items&)> edit) {
  return {[name, path = field.name, creates, edit = std::move(edit)](ValueView current, Buffer& out) {
    if (!current && !creates) return Type::Missing;
    if (current && !current.is(Type::Array)) {
      fail(name == "$pop" ? ErrorCode::TypeMismatch : ErrorCode::BadValue,
           "Cannot apply {} to '{}', which is of type {} and not an array", name, path, type_name(current.type()));
    }
    Items items = current ? items_of(current.as_document()) : Items();
    edit(items);
    return bson::write(out, bson::array([&](bson::Builder& list) {
                         for (const ValueView item : items) list.push(item);
                       }));
  }};
}

/// What `$each` lists, or else the one operand.
Items each(std::string_view name, ValueView operand) {
  const ValueView list = operand.is(Type::Document) ? operand.as_document()["$each"] : ValueView();
  if (list && !list.is(Type::Array))
    fail(name == "$push" ? ErrorCode::BadValue : ErrorCode::TypeMismatch, "$each in {} needs an array", name);
  return list ? items_of(list.as_document()) : Items{operand};
}

std::function<std::string(ValueView)> item_order(ValueView specification) {
  const auto direction = [](ValueView given) {
    if (given.exact_integer() != 1 && given.exact_integer() != -1)
      fail(ErrorCode::BadValue, "$sort in $push takes 1, -1, or fields with those");
    return given.exact_integer() == -1;
  };
  std::vector<std::pair<std::optional<Path>, bool>> fields;
  for (const Element& field : specification.is(Type::Document) ? specification.as_document() : bson::View())
    fields.emplace_back(Path(field.name), direction(field.value));
  if (fields.empty()) fields.emplace_back(std::nullopt, direction(specification));
  return [fields](ValueView item) {
    Buffer key;
    for (const auto& [path, descending] : fields) {
      const ValueView value = !path ? item : item.is(Type::Document) ? path->find(item.as_document()) : ValueView();
      bson::append_key(key, value ? value : ValueView(Type::Null), descending);
    }
    return std::string(key.view());
  };
}

Modifier push(const Element& field) {
  const Items added = each("$push", field.value);
  const bson::View clauses =
      field.value.is(Type::Document) && field.value.as_document()["$each"] ? field.value.as_document() : bson::View();
  for (const auto& [name, value] : clauses) {
    const bool numeric = name == "$position" || name == "$slice";
    if (numeric ? !value.exact_integer() : name != "$each" && name != "$sort")
      fail(ErrorCode::BadValue, "{} in $push is unknown, or needs a whole number", name);
  }
  const auto order = clauses["$sort"] ? item_order(clauses["$sort"]) : nullptr;
  return on_items(
      "$push", field, true,
      [=, position = clauses["$position"].exact_integer(), slice = clauses["$slice"].exact_integer()](Items& items) {
        const auto place = [&](std::int64_t index) {
          return items.begin() +
                 std::clamp<std::int64_t>(index < 0 ? std::ssize(items) + index : index, 0, std::ssize(items));
        };
        items.insert(position ? place(*position) : items.end(), added.begin(), added.end());
        if (order) {
          std::multimap<std::string, ValueView> sorted;
          for (const ValueView item : items) sorted.emplace(order(item), item);
          std::ranges::transform(sorted, items.begin(), &std::pair<const std::string, ValueView>::second);
        }
        if (slice && *slice < 0) items.erase(items.begin(), place(*slice));
        if (slice && *slice >= 0) items.erase(place(*slice), items.end());
      });
}

std::set<std::string> keys_of(const Items& items) {
  std::set<std::string> keys;
  for (const ValueView item : items) keys.insert(bson::key_of(item));
  return keys;
}

Modifier add_to_set(const Element& field) {
  if (field.value.is(Type::Document) && field.value.as_document()["$each"] && field.value.as_document().count() > 1) {
    fail(ErrorCode::BadValue, "$addToSet takes nothing beside $each");
  }
  return on_items("$addToSet", field, true, [added = each("$addToSet", field.value)](Items& items) {
    std::set<std::string> present = keys_of(items);
    std::ranges::copy_if(added, std::back_inserter(items),
                         [&](ValueView item) { return present.insert(bson::key_of(item)).second; });
  });
}

Modifier pop(const Element& field) {
  const std::int64_t end = field.value.exact_integer().value_or(0);
  if (end != 1 && end != -1)
    fail(ErrorCode::FailedToParse, "$pop expects 1 or -1, found: {}", bson::describe(field.value));
  return on_items("$pop", field, false, [end](Items& items) {
    if (!items.empty()) items.erase(end < 0 ? items.begin() : items.end() - 1);
  });
}

Modifier pull(const Element& field) {
  const ValueView operand = field.value;
  std::function<bool(ValueView)> unwanted = [operand](ValueView item) { return bson::equal(item, operand); };
  if (operand.is(Type::Regex) || (operand.is(Type::Document) && is_value_condition(operand.as_document()))) {
    // As a condition on a field, it also looks into an item that is an array.
    const auto wrapped = [](ValueView value) {
      return bson::make_document([value](bson::Builder& out) { out.add("item", value); });
    };
    unwanted = [filter = Filter(wrapped(operand)), wrapped](ValueView item) { return filter.matches(wrapped(item)); };
  } else if (operand.is(Type::Document)) {
    unwanted = [test = item_test(operand.as_document())](ValueView item) {
      return item.is(Type::Document) && test(item);
    };
  }
  return on_items("$pull", field, false, [unwanted](Items& items) { std::erase_if(items, unwanted); });
}

Modifier pull_all(const Element& field) {
  if (!field.value.is(Type::Array)) fail(ErrorCode::BadValue, "$pullAll requires an array argument");
  return on_items("$pullAll", field, false, [unwanted = keys_of(items_of(field.value.as_document()))](Items& items) {
    std::erase_if(items, [&](ValueView item) { return unwanted.contains(bson::key_of(item)); });
  });
}

constexpr std::pair<std::string_view, Modifier (*)(const Element&)> modifiers[] = {
    {"$set", set},
    {"$setOnInsert",
     [](const Element& field) {
       return Modifier{set(field).change, Modifier::Kind::ChangeOnInsert};
     }},
    {"$unset", [](const Element&) { return Modifier{.kind = Modifier::Kind::Unset}; }},
    {"$rename", [](const Element&) { return Modifier{.kind = Modifier::Kind::Rename}; }},
    {"$inc", arithmetic<false>},
    {"$mul", arithmetic<true>},
    {"$min", extreme<false>},
    {"$max", extreme<true>},
    {"$currentDate", current_date},
    {"$bit", bitwise},
    {"$push", push},
    {"$addToSet", add_to_set},
    {"$pop", pop},
    {"$pull", pull},
    {"$pullAll", pull_all},
};

}  // namespace

Modifier compile_modifier(std::string_view name, const Element& field) {
  for (const auto& [known, compile] : modifiers) {
    if (known == name) return compile(field);
  }
  fail(ErrorCode::FailedToParse,
       "Unknown modifier: {}. Expected a valid update modifier or pipeline-style update specified as an array", name);
}

}  // namespace docfold::query
