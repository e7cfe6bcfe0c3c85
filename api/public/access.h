#pragma once

#include "docfold/document.h"
#include "lib/bson/value.h"

namespace docfold {

/// Between the public value types and the library's own views.
struct Access {
  static bson::ValueView view(const Value& value) {
    return value.tagged_.empty() ? bson::ValueView() : bson::load_tagged(value.tagged_.data());
  }
  static bson::View view(const Document& document) { return bson::View(document.bson().data()); }

  /// The view of a filter, an update or anything else that says what to do. `role` names it in the Error for a gap.
  static auto instruction(const auto& given, std::string_view role) {
    if (!given.gaps_.empty()) fail_gap(role, given.gaps_.front());
    return view(given);
  }
  [[noreturn]] static void fail_gap(std::string_view role, std::string_view path);

  /// Of a Value or a Document.
  static auto& gaps(auto& holder) { return holder.gaps_; }

  static auto& path(auto& value) { return value.path_; }

  static void assign(Document& document, bson::View bytes) { document.bytes_ = bytes.bytes(); }

  static Document document(bson::View bytes) {
    Document made;
    assign(made, bytes);
    return made;
  }

  static Value value(bson::ValueView given) {
    Value made;
    if (given) {
      made.tagged_ = static_cast<char>(given.type());
      made.tagged_ += given.payload();
    }
    return made;
  }
};

}  // namespace docfold
