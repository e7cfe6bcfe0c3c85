#include "storage/documents.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cassert>

#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"
#include "lib/query/text/text_fields.h"

namespace docfold::storage {
namespace {

using bson::Type;
using bson::ValueView;

void check_no_operators(bson::View document) {
  for (const auto& [name, value] : document) {
    if (name.starts_with('$') && name != "$ref" && name != "$id" && name != "$db") {
      fail(ErrorCode::DollarPrefixedFieldName, "{} is not valid for storage in an _id", name);
    }
    if (value.is_container()) check_no_operators(value.as_document());
  }
}

/// Returns whether the document may have several entries.
bool for_each_key(const Index& index, bson::View document, query::KeyPattern::Visitor visit) {
  if (!index.text) return index.pattern.for_each(document, visit);
  Buffer bytes;
  index.text->for_each_string(document, [&](std::string_view text, double /*weight*/, query::Language language) {
    query::for_each_term(text, language, {}, [&](std::string_view term) {
      bytes.clear();
      const Type type = bson::write(bytes, term);
      visit(std::array{ValueView(type, bytes.data())});
    });
  });
  return true;
}

/// The values, by path, that give the document this entry. An array gives it several entries, of which this is one.
bson::OwnedDocument entry_values(const Index& index, bson::View document, std::string_view entry_key) {
  bson::OwnedDocument values;
  index.pattern.for_each(document, [&](std::span<const ValueView> fields) {
    Buffer key;
    for (std::size_t i = 0; i < fields.size(); ++i) index.pattern.append_key(key, i, fields[i]);
    if (key.view() != entry_key) return;
    values = bson::make_document([&](bson::Builder& out) {
      for (std::size_t i = 0; i < fields.size(); ++i)
        out.add(index.pattern.fields()[i].path.dotted(), fields[i] ? fields[i] : ValueView(Type::Null));
    });
  });
  return values;
}

}  // namespace

void check_id(ValueView id) {
  if (id.is(Type::Array)) fail(ErrorCode::BadValue, "can't use an array for _id");
  if (id.is(Type::Regex) || id.is(Type::Undefined))
    fail(ErrorCode::BadValue, "can't use a {} for _id", type_name(id.type()));
  if (id.is(Type::Document)) check_no_operators(id.as_document());
}

bson::View prepare(bson::View document, Buffer& scratch, FunctionRef<bson::ObjectId()> new_id) {
  const ValueView id = document["_id"];
  check_id(id);
  if (document.front().name != "_id") {
    scratch.clear();
    bson::Builder builder(scratch);
    std::string_view fields = document.bytes().substr(bson::length_size);
    fields.remove_suffix(1);
    if (id) {
      constexpr std::size_t header_size = sizeof "_id" + 1;  // its type, its name and a NUL
      builder.add("_id", id);
      scratch.append({fields.begin(), id.data() - header_size});
      scratch.append({id.payload().end(), fields.end()});
    } else {
      builder.add("_id", new_id());
      scratch.append(fields);
    }
    document = builder.finish();
  }
  bson::check_limits(document);
  return document;
}

bson::View prepare(bson::View document, Buffer& scratch) {
  return prepare(document, scratch, [] { return bson::new_object_id(); });
}

bson::View overlay(bson::View stored, bson::View changes, Buffer& out) {
  out.clear();
  bson::Builder merged(out);
  for (const auto& [name, value] : stored) merged.add(name, changes[name] ? changes[name] : value);
  for (const bson::Element& field : changes) {
    if (!stored[field.name]) merged.add(field);
  }
  bson::check_size(merged.size() + 1);
  return merged.finish();
}

bool index_entries(const Index& index, bson::View document, std::string_view id_key,
                   FunctionRef<void(const Record&)> visit) {
  if (!index.filter.matches(document)) return false;
  thread_local Buffer bytes;
  thread_local Buffer value;
  thread_local std::vector<std::pair<std::size_t, std::size_t>> sizes;
  thread_local std::vector<Record> entries;
  bytes.clear();
  sizes.clear();
  const bool multikey = for_each_key(index, document, [&](std::span<const ValueView> fields) {
    if (index.sparse && std::ranges::none_of(fields, &ValueView::operator bool)) return;
    const std::size_t start = bytes.size();
    value.clear();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      index.pattern.append_key(bytes, i, fields[i]);
      value.append_varint(bytes.size() - start);
    }
    value.append(id_key);
    if (!index.unique) bytes.append(id_key);
    sizes.emplace_back(bytes.size() - start, value.size());
    bytes.append(value.view());
  });
  entries.clear();
  const char* at = bytes.data();
  for (const auto& [key_size, value_size] : sizes) {
    entries.push_back({{at, key_size}, {at + key_size, value_size}});
    at += key_size + value_size;
  }
  std::ranges::sort(entries, {}, &Record::key);
  std::for_each(entries.begin(), std::ranges::unique(entries, {}, &Record::key).begin(), visit);
  return multikey;
}

IndexValue::IndexValue(const Index& index, std::string_view value, std::size_t leading_fields) {
  assert(leading_fields <= index.pattern.fields().size());
  const char* at = value.data();
  for (std::size_t field = 1; field <= index.pattern.fields().size(); ++field) {
    const std::size_t end = take_varint(at);
    if (field == leading_fields) leading_size = end;
  }
  id_key = {at, value.end()};
}

void fail_duplicate(const Namespace& name, const Index* index, bson::View document, std::string_view entry_key) {
  const bson::OwnedDocument id_pattern = bson::make_document([](bson::Builder& out) { out.add("_id", 1); });
  const ValueView pattern = index != nullptr ? index->specification["key"] : id_pattern.view().value();
  const bson::OwnedDocument values =
      index != nullptr ? entry_values(*index, document, entry_key)
                       : bson::make_document([&](bson::Builder& out) { out.add("_id", document["_id"]); });
  std::vector<std::string> shown;
  for (const auto& [path, value] : values.view()) shown.push_back(fmt::format("{}: {}", path, bson::describe(value)));
  const std::string message =
      fmt::format("E11000 duplicate key error collection: {} index: {} dup key: {{ {} }}", name.to_string(),
                  index != nullptr ? index->name : "_id_", fmt::join(shown, ", "));
  const bson::OwnedDocument details =
      bson::make_document([&](bson::Builder& out) { out.add("keyPattern", pattern).add("keyValue", values.view()); });
  throw Error(ErrorCode::DuplicateKey, message, details.view().bytes());
}

}  // namespace docfold::storage
