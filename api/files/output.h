#pragma once

#include <string>
#include <string_view>

#include "lib/base/function_ref.h"

namespace docfold::api {

/// Takes the next bytes of a file. It gathers small writes. Call it from one thread at a time.
using WriteBytes = FunctionRef<void(std::string_view)>;

enum class Compression : bool { None, Gzip };

/// Has `fill` write a file, as `replace_file` does. "-" is standard output.
void write_file(const std::string& path, Compression compression, FunctionRef<void(WriteBytes)> fill);

}  // namespace docfold::api
