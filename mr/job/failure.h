#pragma once

#include "lib/bson/value.h"

namespace docfold::mr {

/// Rethrows the current Error from a job's function as "map failed on {_id: 3} at line 2, column 13: …".
[[noreturn]] void fail_in_function(std::string_view function, std::string_view subject);
[[noreturn]] void fail_on_document(std::string_view function, bson::View document);

}  // namespace docfold::mr
