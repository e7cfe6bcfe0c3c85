#pragma once

#include "docfold/document.h"
#include "lib/bson/value.h"

namespace docfold {

/// Between the public value types and the library's own views.
struct Access {
  static bson::Value view(const Value& value) {
    return value.tagged_.empty() ? bson::Value() : bson::load_tagged(value.tagged_.data());
  }
  static bson::View view(const Document& document) { return bson::View(document.bson().data()); }

  static void assign(Document& document, bson::View bytes) { document.bytes_ = bytes.bytes(); }

  static Document document(bson::View bytes) {
    Document made;
    assign(made, bytes);
    return made;
  }

  static Value value(bson::Value given) {
    Value made;
    if (given) (made.tagged_ = static_cast<char>(given.type())) += given.payload();
    return made;
  }
};

}  // namespace docfold
