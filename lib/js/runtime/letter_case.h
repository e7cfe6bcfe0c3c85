#pragma once

#include <optional>

namespace docfold::js {

enum class LetterCase : bool { Lower, Upper };

/// One character in the other case, from Duktape's tables. Nothing if it becomes several, or depends on its neighbours.
std::optional<char32_t> change_case(char32_t code_point, LetterCase wanted);

}  // namespace docfold::js
