#pragma once

#include <memory>
#include <string>

#include "lib/js/syntax/tree.h"

/// The one JavaScript parser. It takes ES2021 without generators, async functions, modules, tagged templates and class
/// fields, which it refuses by name. Each function throws SyntaxError; the first two give a desugared, resolved tree.
namespace docfold::js {

inline constexpr std::size_t max_source_size = 16 << 20;

std::unique_ptr<Tree> parse_script(std::string source);

/// Takes a function in every form that MongoDB does: an expression, which may end in `;`, a bare body, or one bare
/// expression that is its result. It also takes arrows and methods.
std::unique_ptr<Tree> parse_function(std::string source);

/// One expression, as the tree's `script`, just as it was written: for reading data, not for running.
std::unique_ptr<Tree> parse_literal(std::string source);

}  // namespace docfold::js
