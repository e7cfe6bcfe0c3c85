#include "lib/bson/validate.h"

#include <algorithm>
#include <array>
#include <vector>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/name_filter.h"

namespace docfold::bson {
namespace {

/// Its length, an empty string and an empty document.
constexpr std::size_t smallest_code_with_scope = length_size + (length_size + 1) + empty_document_size;
/// A type, an empty name and an empty document.
constexpr std::size_t smallest_level = 1 + 1 + empty_document_size;

void require(bool holds, std::string_view otherwise) {
  if (!holds) fail(ErrorCode::InvalidBSON, "invalid BSON: {}", otherwise);
}

/// Each call takes what it checks from the front of the bytes that are left.
class DocumentChecker {
 public:
  DocumentChecker(std::string_view bytes, int levels_left) : rest_(bytes), levels_left_(levels_left) {}

  void finish() const { require(rest_.empty(), "bytes are left over after a document"); }

  void document(Type type) {
    if (levels_left_ == 0) fail_too_deep();
    const char* start = rest_.data();
    DocumentChecker fields(take(length(empty_document_size) - length_size), levels_left_ - 1);
    for (char tag = fields.take(1)[0]; tag != '\0'; tag = fields.take(1)[0]) {
      fields.terminated_text();
      fields.value(static_cast<Type>(tag));
    }
    fields.finish();
    if (type == Type::Document) check_unique_names(View(start));
  }

 private:
  std::string_view take(std::size_t size) {
    require(size <= rest_.size(), "a value runs past the end of its document");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::size_t length(std::int32_t at_least) {
    const auto length = load<std::int32_t>(take(length_size).data());
    require(length >= at_least, "a length is too small");
    return static_cast<std::size_t>(length);
  }

  void text(std::string_view bytes) const {
    require(bytes.ends_with('\0'), "a string has no terminator");
    require(is_utf8(bytes), "text is not UTF-8");
  }

  void terminated_text() { text(take(std::min(rest_.find('\0'), rest_.size()) + 1)); }
  void string() { text(take(length(1))); }

  void binary() {
    const std::string_view bytes = take(length(0) + 1);
    if (static_cast<std::uint8_t>(bytes[0]) != old_binary_subtype) return;
    DocumentChecker inner(bytes.substr(1), 0);
    inner.take(inner.length(0));
    inner.finish();
  }

  void code_with_scope() {
    DocumentChecker inner(take(length(smallest_code_with_scope) - length_size), levels_left_);
    inner.string();
    inner.document(Type::Document);
    inner.finish();
  }

  void value(Type type) {
    switch (type) {
      case Type::String:
      case Type::Code:
      case Type::Symbol: return string();
      case Type::Document:
      case Type::Array: return document(type);
      case Type::Binary: return binary();
      case Type::CodeWithScope: return code_with_scope();
      case Type::Boolean: return require((take(1)[0] & ~1) == 0, "a boolean is neither 0 nor 1");
      case Type::Regex:
        terminated_text();
        require(is_ascii(rest_.substr(0, rest_.find('\0'))), "the options of a regular expression are not ASCII");
        return terminated_text();
      case Type::DbPointer:
        string();
        take(object_id_size);
        return;
      default:
        require(type_name(type) != "missing", "a value has an unknown type");
        take(payload_size(type, rest_.data()));
    }
  }

  std::string_view rest_;
  int levels_left_;
};

}  // namespace

void check_depth(View document, int levels_left) {
  // Most documents are too small to need a walk.
  if (document.bytes().size() < empty_document_size + smallest_level * static_cast<std::size_t>(levels_left)) return;
  if (levels_left == 0) fail_too_deep();
  for (const Element& element : document) {
    if (element.value.is_container()) check_depth(element.value.as_document(), levels_left - 1);
  }
}

View validate(std::string_view bytes, int depth_limit) {
  DocumentChecker validator(bytes, depth_limit);
  validator.document(Type::Document);
  validator.finish();
  return View(bytes.data());
}

void check_unique_names(View document) {
  NameFilter filter;
  for (const Element& element : document) filter.add(element.name);
  if (filter.may_have_repeats()) refuse_repeated_names(document);
}

void refuse_repeated_names(View document) {
  std::vector<std::string_view> names;
  for (const Element& element : document) names.push_back(element.name);
  std::ranges::sort(names);
  if (const auto repeated = std::ranges::adjacent_find(names); repeated != names.end()) {
    fail(ErrorCode::InvalidBSON, "the field \"{}\" appears twice in one document", abbreviate(*repeated));
  }
}

void check_limits(View document) {
  check_size(document.bytes().size());
  check_depth(document, max_depth);
}

void check_size(std::size_t size) {
  if (size > max_document_size) {
    fail(ErrorCode::BSONObjectTooLarge, "document is larger than the limit of {} MiB", max_document_size >> 20);
  }
}

void fail_too_deep() { fail(ErrorCode::Overflow, "document is nested deeper than the limit of {} levels", max_depth); }

}  // namespace docfold::bson
