#include "mr/job/stored_globals.h"

namespace docfold::mr {

Globals load_globals(const storage::Reader& reader, std::string_view database, std::span<const bson::View> scopes) {
  Globals globals;
  if (const storage::CollectionPointer stored = reader.find({database, "system.js"})) {
    for (const storage::CursorPointer cursor = reader.scan(stored->id); cursor->next();) {
      const bson::ValueView name = cursor->document()["_id"];
      const bson::ValueView value = cursor->document()["value"];
      if (name.is(bson::Type::String) && value) globals.set(name.as_string(), value);
    }
  }
  for (const bson::View scope : scopes) {
    for (const auto& [name, value] : scope) globals.set(name, value);
  }
  return globals;
}

}  // namespace docfold::mr
