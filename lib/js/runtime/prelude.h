#pragma once

#include <string_view>

namespace docfold::js {

/// The .js files of this folder, which the build embeds. They are ES5, and run as they are on every heap.
extern const std::string_view prelude;

}  // namespace docfold::js
