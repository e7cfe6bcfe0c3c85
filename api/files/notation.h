#pragma once

#include <string>

#include "lib/bson/value.h"

namespace docfold::api {

/// Rewrites a value in the shell's notation as Extended JSON: bare keys, single quotes, comments, `ObjectId("…")` and
/// its kin, regular expressions, NaN. It runs nothing. Throws RecordError, at the exact place, for anything else; so it
/// also tells what is wrong with text that is not JSON.
std::string notation_to_json(std::string_view text);

/// One document in JSON or that notation, such as a filter on the command line.
bson::OwnedDocument parse_notation(std::string_view text);

}  // namespace docfold::api
