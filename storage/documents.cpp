#include "storage/documents.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"

namespace docfold::storage {
namespace {

using bson::Type;
using bson::Value;

void check_no_operators(bson::View document) {
  for (const auto& [name, value] : document) {
    if (name.starts_with('$') && name != "$ref" && name != "$id" && name != "$db") {
      fail(ErrorCode::DollarPrefixedFieldName, "{} is not valid for storage in an _id", name);
    }
    if (value.is_container()) check_no_operators(value.as_document());
  }
}

}  // namespace

void check_id(Value id) {
  if (id.is(Type::Array)) fail(ErrorCode::BadValue, "can't use an array for _id");
  if (id.is(Type::Regex) || id.is(Type::Undefined))
    fail(ErrorCode::BadValue, "can't use a {} for _id", type_name(id.type()));
  if (id.is(Type::Document)) check_no_operators(id.as_document());
}

bson::View prepare(bson::View document, Buffer& scratch, FunctionRef<bson::ObjectId()> new_id) {
  Value id;
  for (const auto& [name, value] : document) {
    if (name.starts_with('$')) fail(ErrorCode::BadValue, "Document can't have $ prefixed field names: {}", name);
    if (name == "_id") id = value;
  }
  check_id(id);
  if (document.front().name != "_id") {
    scratch.clear();
    bson::Builder builder(scratch);
    id ? builder.add("_id", id) : builder.add("_id", new_id());
    for (const bson::Element& field : document) {
      if (field.name != "_id") builder.add(field);
    }
    document = builder.finish();
  }
  bson::check_limits(document);
  return document;
}

bson::View prepare(bson::View document, Buffer& scratch) {
  return prepare(document, scratch, [] { return bson::new_object_id(); });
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
  const bool multikey = index.pattern.for_each(document, [&](std::span<const Value> fields) {
    if (index.sparse && std::ranges::none_of(fields, &Value::operator bool)) return;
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
  const char* at = value.data();
  for (std::size_t field = 1; field <= index.pattern.fields().size(); ++field) {
    const std::size_t end = take_varint(at);
    if (field == leading_fields) leading_size = end;
  }
  id_key = {at, value.end()};
}

void fail_duplicate(const Namespace& name, const Index* index, bson::View document, std::string_view entry_key) {
  std::string shown = index == nullptr ? "_id: " + bson::describe(document["_id"]) : "";
  const auto show_if_it_is_the_entry = [&](std::span<const Value> fields) {
    Buffer key;
    std::string text;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      index->pattern.append_key(key, i, fields[i]);
      text += fmt::format("{}{}: {}", i > 0 ? ", " : "", index->pattern.fields()[i].path.dotted(),
                          bson::describe(fields[i]));
    }
    if (key.view() == entry_key) shown = text;
  };
  if (index != nullptr) index->pattern.for_each(document, show_if_it_is_the_entry);
  fail(ErrorCode::DuplicateKey, "E11000 duplicate key error collection: {} index: {} dup key: {{ {} }}",
       name.to_string(), index != nullptr ? index->name : "_id_", shown);
}

DocumentWriter::DocumentWriter(Transaction& transaction, Namespace name)
    : transaction_(transaction), name_(std::move(name)), collection_(transaction.find(name_)) {}

void DocumentWriter::insert(bson::View document) {
  if (!collection_) collection_ = transaction_.define({name_, transaction_.store().new_range()});
  change(nullptr, &document);
  ++added_;
}

void DocumentWriter::replace(bson::View old_document, bson::View new_document) { change(&old_document, &new_document); }

void DocumentWriter::erase(bson::View document) {
  change(&document, nullptr);
  --added_;
}

void DocumentWriter::flush() {
  if (added_ == 0) return;
  transaction_.set_count(collection_->id,
                         transaction_.count(*collection_) + static_cast<std::uint64_t>(std::exchange(added_, 0)));
}

/// In order of index and key.
std::vector<DocumentWriter::Entry> DocumentWriter::entries_of(bson::View document,
                                                              std::vector<RangeId>& multikey) const {
  std::vector<Entry> entries;
  for (const Index& index : collection_->indexes) {
    const auto keep = [&](const Record& entry) {
      entries.push_back({&index, std::string(entry.key), std::string(entry.value)});
    };
    if (index_entries(index, document, id_key_.view(), keep) && !index.multikey) multikey.push_back(index.id);
  }
  return entries;
}

void DocumentWriter::change(const bson::View* old_document, const bson::View* new_document) {
  id_key_.clear();
  bson::append_key(id_key_, (new_document != nullptr ? new_document : old_document)->front().value);
  if (old_document == nullptr && transaction_.get(collection_->id, id_key_.view(), found_)) {
    fail_duplicate(name_, nullptr, *new_document);
  }
  std::vector<RangeId> multikey;
  const std::vector<Entry> before =
      old_document != nullptr ? entries_of(*old_document, multikey) : std::vector<Entry>();
  const std::vector<Entry> after = new_document != nullptr ? entries_of(*new_document, multikey) : std::vector<Entry>();
  const auto has = [](const std::vector<Entry>& entries, const Entry& entry) {
    return std::ranges::binary_search(entries, entry, [](const Entry& a, const Entry& b) {
      return std::tie(a.index, a.key) < std::tie(b.index, b.key);
    });
  };
  for (const Entry& entry : after) {
    if (entry.index->unique && !has(before, entry) && transaction_.get(entry.index->id, entry.key, found_)) {
      fail_duplicate(name_, entry.index, *new_document, entry.key);
    }
  }

  for (const Entry& entry : before) {
    if (!has(after, entry)) transaction_.erase(entry.index->id, entry.key);
  }
  for (const Entry& entry : after) {
    if (!has(before, entry)) transaction_.put(entry.index->id, entry.key, entry.value);
  }
  new_document != nullptr ? transaction_.put(collection_->id, id_key_.view(), new_document->bytes())
                          : transaction_.erase(collection_->id, id_key_.view());
  if (!multikey.empty()) mark_multikey(multikey);
}

void DocumentWriter::mark_multikey(const std::vector<RangeId>& indexes) {
  Collection changed = *collection_;
  for (Index& index : changed.indexes) index.multikey |= std::ranges::find(indexes, index.id) != indexes.end();
  collection_ = transaction_.define(std::move(changed));
}

}  // namespace docfold::storage
