#pragma once

#include <span>

#include "mr/analysis/globals.h"
#include "storage/reader.h"

namespace docfold::mr {

/// The database's `system.js`, and over those, each of the scopes in turn.
Globals load_globals(const storage::Reader& reader, std::string_view database, std::span<const bson::View> scopes);

}  // namespace docfold::mr
