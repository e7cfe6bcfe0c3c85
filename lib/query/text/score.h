#pragma once

#include "lib/bson/builder.h"

/// A document that `$text` has found carries its score in a last field, for as long as `$meta` may ask for it.
namespace docfold::query {

/// No stored field has this name, since it is not UTF-8.
inline constexpr std::string_view score_field = "\xFFscore";

/// Whether a projection, a sort or a pipeline may ask for the score.
inline bool mentions_score(bson::View specification) { return specification.bytes().contains("textScore"); }

/// Content for a Builder: the document with this score, or with none if it is missing.
inline auto with_score(bson::View document, bson::ValueView score) {
  return [document, score](Buffer& out) {
    bson::Builder copy(out);
    for (const bson::Element& field : document) {
      if (field.name != score_field) copy.add(field);
    }
    copy.add(score_field, score).finish();
    return bson::Type::Document;
  };
}

}  // namespace docfold::query
