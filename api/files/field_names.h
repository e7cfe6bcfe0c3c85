#pragma once

#include <optional>
#include <string_view>

namespace docfold::api {

/// In a file's column or a flag, a dot may lead into a field or be a part of its name, as in "Invoice No.". This gives
/// what is left of such a name inside the field: empty if it names the field, and nothing if it leads elsewhere.
inline std::optional<std::string_view> name_within(std::string_view dotted, std::string_view field) {
  if (dotted == field) return "";
  const bool leads_in = dotted.size() > field.size() + 1 && dotted[field.size()] == '.' && dotted.starts_with(field);
  return leads_in ? std::optional(dotted.substr(field.size() + 1)) : std::nullopt;
}

}  // namespace docfold::api
