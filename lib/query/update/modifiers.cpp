#include "lib/query/update/modifiers.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/options.h"
#include "lib/query/filter.h"
#include "lib/query/item_order.h"
#include "lib/query/number.h"

namespace docfold::query {
namespace {

using bson::Element;
using bson::Type;
using bson::ValueView;
using locale::Collation;
using Items = std::vector<ValueView>;

Modifier set(const Element& field, const Collation& /*collation*/) {
  return {[operand = field.value](ValueView, Buffer& out) { return bson::write(out, operand); }};
}

template <bool Multiplies>
Modifier arithmetic(const Element& field, const Collation& /*collation*/) {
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
Modifier extreme(const Element& field, const Collation& collation) {
  return {[operand = field.value, collation](ValueView current, Buffer& out) {
    return !current || (Greater ? collation.compare(operand, current) > 0 : collation.compare(operand, current) < 0)
               ? bson::write(out, operand)
               : Type::Missing;
  }};
}

Modifier current_date(const Element& field, const Collation& /*collation*/) {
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

Modifier bitwise(const Element& field, const Collation& /*collation*/) {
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

Modifier push(const Element& field, const Collation& collation) {
  const Items added = each("$push", field.value);
  const bson::View clauses =
      field.value.is(Type::Document) && field.value.as_document()["$each"] ? field.value.as_document() : bson::View();
  for (const auto& [name, value] : clauses) {
    const bool numeric = name == "$position" || name == "$slice";
    if (numeric ? !value.exact_integer() : name != "$each" && name != "$sort")
      fail(ErrorCode::BadValue, "{} in $push is unknown, or needs a whole number", name);
  }
  const auto order = clauses["$sort"] ? std::optional(ItemOrder(clauses["$sort"], collation)) : std::nullopt;
  return on_items(
      "$push", field, true,
      [=, position = clauses["$position"].exact_integer(), slice = clauses["$slice"].exact_integer()](Items& items) {
        const auto place = [&](std::int64_t index) {
          return items.begin() +
                 std::clamp<std::int64_t>(index < 0 ? std::ssize(items) + index : index, 0, std::ssize(items));
        };
        items.insert(position ? place(*position) : items.end(), added.begin(), added.end());
        if (order) order->sort(items);
        if (slice && *slice < 0) items.erase(items.begin(), place(*slice));
        if (slice && *slice >= 0) items.erase(place(*slice), items.end());
      });
}

std::set<std::string> keys_of(const Items& items, const Collation& collation) {
  std::set<std::string> keys;
  for (const ValueView item : items) keys.insert(collation.key_of(item));
  return keys;
}

Modifier add_to_set(const Element& field, const Collation& collation) {
  if (field.value.is(Type::Document) && field.value.as_document()["$each"] && field.value.as_document().count() > 1) {
    fail(ErrorCode::BadValue, "$addToSet takes nothing beside $each");
  }
  return on_items("$addToSet", field, true, [added = each("$addToSet", field.value), collation](Items& items) {
    std::set<std::string> present = keys_of(items, collation);
    std::ranges::copy_if(added, std::back_inserter(items),
                         [&](ValueView item) { return present.insert(collation.key_of(item)).second; });
  });
}

Modifier pop(const Element& field, const Collation& /*collation*/) {
  const std::int64_t end = field.value.exact_integer().value_or(0);
  if (end != 1 && end != -1)
    fail(ErrorCode::FailedToParse, "$pop expects 1 or -1, found: {}", bson::describe(field.value));
  return on_items("$pop", field, false, [end](Items& items) {
    if (!items.empty()) items.erase(end < 0 ? items.begin() : items.end() - 1);
  });
}

Modifier pull(const Element& field, const Collation& collation) {
  const ValueView operand = field.value;
  std::function<bool(ValueView)> unwanted = [operand, collation](ValueView item) {
    return collation.equal(item, operand);
  };
  if (operand.is(Type::Regex) || (operand.is(Type::Document) && is_value_condition(operand.as_document()))) {
    // As a condition on a field, it also looks into an item that is an array.
    const auto wrapped = [](ValueView value) {
      return bson::make_document([value](bson::Builder& out) { out.add("item", value); });
    };
    unwanted = [filter = Filter(wrapped(operand), {}, {.collation = collation}), wrapped](ValueView item) {
      return filter.matches(wrapped(item));
    };
  } else if (operand.is(Type::Document)) {
    unwanted = [test = item_test(operand.as_document(), collation)](ValueView item) {
      return item.is(Type::Document) && test(item);
    };
  }
  return on_items("$pull", field, false, [unwanted](Items& items) { std::erase_if(items, unwanted); });
}

Modifier pull_all(const Element& field, const Collation& collation) {
  if (!field.value.is(Type::Array)) fail(ErrorCode::BadValue, "$pullAll requires an array argument");
  return on_items("$pullAll", field, false,
                  [unwanted = keys_of(items_of(field.value.as_document()), collation), collation](Items& items) {
                    std::erase_if(items, [&](ValueView item) { return unwanted.contains(collation.key_of(item)); });
                  });
}

constexpr std::pair<std::string_view, Modifier (*)(const Element&, const Collation&)> modifiers[] = {
    {"$set", set},
    {"$setOnInsert",
     [](const Element& field, const Collation& collation) {
       return Modifier{set(field, collation).change, Modifier::Kind::ChangeOnInsert};
     }},
    {"$unset", [](const Element&, const Collation&) { return Modifier{.kind = Modifier::Kind::Unset}; }},
    {"$rename", [](const Element&, const Collation&) { return Modifier{.kind = Modifier::Kind::Rename}; }},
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

auto find_modifier(std::string_view name) {
  for (const auto& [known, compile] : modifiers) {
    if (known == name) return compile;
  }
  fail(ErrorCode::FailedToParse,
       "Unknown modifier: {}. Expected a valid update modifier or pipeline-style update specified as an array", name);
}

}  // namespace

Modifier compile_modifier(std::string_view name, const Element& field, const Collation& collation) {
  return find_modifier(name)(field, collation);
}

void check_modifier(std::string_view name) { find_modifier(name); }

}  // namespace docfold::query
