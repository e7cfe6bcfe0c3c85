#pragma once

#include <variant>

#include "mr/compiler/code.h"
#include "mr/script/effects.h"

namespace docfold::mr::compiler {

enum class Role { Map, Reduce, Finalize };

/// Why a function stays on Duktape, such as "it uses Math.random (line 2, column 8)".
struct Refusal {
  std::string reason;
};

/// Compiles one of a job's functions, and whatever it calls. The tree of a reducer may be rewritten. The program
/// borrows `globals`.
std::variant<Program, Refusal> compile(js::Tree& tree, Role role, Globals& globals, const Effects& effects);

}  // namespace docfold::mr::compiler
