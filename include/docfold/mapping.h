// An app's own types, as values and documents.
//
//     struct Expense {
//       std::string category;
//       std::int64_t cents = 0;
//       std::optional<std::string> note;
//       DOCFOLD_FIELDS(category, cents, note)
//     };
//     expenses.insert_one(to_document(Expense{"food", 450}));
//     const auto expense = from_document<Expense>(*expenses.find_one());
//
// A member may be a bool, a number, an enum, a std::string, a Value, a Document, another such struct, a std::vector, a
// std::optional, a std::map from strings, a time of the system clock, a year_month_day, or a duration, which is kept as
// its count. An empty optional is left out. Fields that the struct does not name are ignored.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <type_traits>

#include "docfold/document.h"

/// Names a struct's members, inside it. Each is stored in a field of its name.
#define DOCFOLD_FIELDS(...)                                                  \
  static constexpr std::string_view docfold_names() { return #__VA_ARGS__; } \
  auto docfold_members() { return std::tie(__VA_ARGS__); }                   \
  auto docfold_members() const { return std::tie(__VA_ARGS__); }

namespace docfold {

namespace detail {

template <class Given, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class Given>
concept HasFields = requires { Given::docfold_names(); };

/// Calls `visit(name, member)` for each.
void for_each_member(auto& record, const auto& visit) {
  std::string_view names = record.docfold_names();
  const auto next_name = [&names] {
    names.remove_prefix(names.find_first_not_of(", "));
    const std::string_view name = names.substr(0, names.find_first_of(", "));
    names.remove_prefix(name.size());
    return name;
  };
  std::apply([&](auto&... members) { (visit(next_name(), members), ...); }, record.docfold_members());
}

template <std::integral Integer>
Integer to_integer(const Value& value) {
  const std::int64_t wide = value.as_int64();
  const auto narrow = static_cast<Integer>(wide);
  if (static_cast<std::int64_t>(narrow) != wide || (wide < 0 && std::is_unsigned_v<Integer>)) {
    value.reject("a whole number from " + std::to_string(std::numeric_limits<Integer>::min()) + " to " +
                 std::to_string(std::numeric_limits<Integer>::max()));
  }
  return narrow;
}

}  // namespace detail

template <class Given>
Value to_value(const Given& given) {
  if constexpr (detail::HasFields<Given>) {
    std::vector<Field> fields;
    detail::for_each_member(given, [&]<class Member>(std::string_view name, const Member& member) {
      if constexpr (detail::is_a<Member, std::optional> || std::same_as<Member, Value>) {
        if (!member) return;
      }
      fields.push_back({std::string(name), docfold::to_value(member)});
    });
    return Document::from_fields(fields);
  } else if constexpr (detail::is_a<Given, std::optional>) {
    return given ? docfold::to_value(*given) : Value(nullptr);
  } else if constexpr (detail::is_a<Given, std::vector>) {
    Array items;
    for (const typename Given::value_type& item : given) items.push_back(docfold::to_value(item));
    return items;
  } else if constexpr (detail::is_a<Given, std::map>) {
    std::vector<Field> fields;
    for (const auto& [name, item] : given) fields.push_back({name, docfold::to_value(item)});
    return Document::from_fields(fields);
  } else if constexpr (detail::is_a<Given, std::chrono::duration>) {
    return given.count();
  } else if constexpr (std::same_as<Given, std::chrono::year_month_day>) {
    return std::chrono::sys_days(given);
  } else if constexpr (std::is_enum_v<Given>) {
    return static_cast<std::underlying_type_t<Given>>(given);
  } else {
    return given;
  }
}

/// Throws Error (TypeMismatch), naming the field, if one is missing or of another kind.
template <class Wanted>
Wanted from_value(const Value& value) {
  if constexpr (detail::HasFields<Wanted>) {
    if (value.type() != Type::Document) value.reject("a document");
    Wanted record{};
    detail::for_each_member(record, [&]<class Member>(std::string_view name, Member& member) {
      member = docfold::from_value<Member>(value[name]);
    });
    return record;
  } else if constexpr (detail::is_a<Wanted, std::optional>) {
    if (!value || value.type() == Type::Null) return std::nullopt;
    return docfold::from_value<typename Wanted::value_type>(value);
  } else if constexpr (detail::is_a<Wanted, std::vector>) {
    Wanted items;
    for (const Value& item : value.as_array()) items.push_back(docfold::from_value<typename Wanted::value_type>(item));
    return items;
  } else if constexpr (detail::is_a<Wanted, std::map>) {
    Wanted items;
    for (const Field& field : value.as_fields())
      items.emplace(field.name, docfold::from_value<typename Wanted::mapped_type>(field.value));
    return items;
  } else if constexpr (detail::is_a<Wanted, std::chrono::duration>) {
    return Wanted(docfold::from_value<typename Wanted::rep>(value));
  } else if constexpr (detail::is_a<Wanted, std::chrono::time_point>) {
    return std::chrono::floor<typename Wanted::duration>(value.as_date());
  } else if constexpr (std::same_as<Wanted, std::chrono::year_month_day>) {
    return std::chrono::floor<std::chrono::days>(value.as_date());
  } else if constexpr (std::is_enum_v<Wanted>) {
    return static_cast<Wanted>(detail::to_integer<std::underlying_type_t<Wanted>>(value));
  } else if constexpr (std::same_as<Wanted, bool>) {
    return value.as_bool();
  } else if constexpr (std::integral<Wanted>) {
    return detail::to_integer<Wanted>(value);
  } else if constexpr (std::floating_point<Wanted>) {
    return static_cast<Wanted>(value.as_double());
  } else if constexpr (std::same_as<Wanted, std::string>) {
    return value.as_string();
  } else if constexpr (std::same_as<Wanted, Document>) {
    return value.as_document();
  } else {
    static_assert(std::same_as<Wanted, Value>,
                  "a struct needs DOCFOLD_FIELDS; see docfold/mapping.h for the other types");
    return value;
  }
}

Document to_document(const auto& record) { return docfold::to_value(record).as_document(); }

template <class Wanted>
Wanted from_document(const Document& document) {
  return docfold::from_value<Wanted>(document);
}

}  // namespace docfold
