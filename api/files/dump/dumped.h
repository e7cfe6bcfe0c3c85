#pragma once

#include "api/files/input.h"
#include "lib/bson/value.h"

namespace docfold::api {

/// One collection of a dump, in either of its forms.
struct DumpedCollection {
  /// As they were on the server, which may have allowed names that we do not.
  std::string database;
  std::string collection;
  /// The JSON that has its options and indexes. It may be empty.
  std::string metadata = {};
  std::optional<InputFile> documents = {};

  std::string full_name() const { return database + "." + collection; }
};

/// Has the writer of a dump's documents take each of a collection's in turn.
using DocumentSource = FunctionRef<void(FunctionRef<void(bson::View)> take)>;

}  // namespace docfold::api
