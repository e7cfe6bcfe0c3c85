#pragma once

#include "lib/js/standard/bson_library.h"

namespace docfold::api {

/// Makes the value that a call such as `Long("7")` or `Binary.createFromBase64("AAE=", 0)` stands for, as `mongo`,
/// mongosh, Compass, Robo 3T or Studio 3T spell it. Appends its payload and returns its type, which is Missing for a
/// name that none of them has. Throws Error for wrong arguments.
bson::Type construct_value(std::string_view name, js::BsonArguments arguments, Buffer& out);

}  // namespace docfold::api
