#pragma once

#include <string>

#include "lib/base/function_ref.h"
#include "lib/query/text/language.h"

/// From text to *terms*: the stems of its words, less the stop words. An index holds them without case or accents.
namespace docfold::query {

struct Sensitivity {
  bool to_case = false;
  bool to_accents = false;
};

/// The text without what the sensitivity leaves out.
std::string fold_text(std::string_view text, Sensitivity sensitivity);

/// Visits each in turn, repeats too.
void for_each_term(std::string_view text, Language language, Sensitivity sensitivity,
                   FunctionRef<void(std::string_view)> visit);

}  // namespace docfold::query
