#pragma once

#include "api/context.h"
#include "lib/base/file.h"

namespace docfold::api {

/// Makes a collection readable in a store that must not change. A view that is behind cannot catch up there, so it is
/// built in a temporary store.
class ReadableCollection {
 public:
  /// Throws Error if there is no such collection.
  ReadableCollection(const Context& context, const storage::Namespace& name);

  /// What to read it through.
  const Context& context() const { return *context_; }

 private:
  std::optional<ScratchFolder> scratch_folder_;
  std::optional<Instance> scratch_;
  std::optional<Context> context_;
};

/// Null unless it is a view that would have to catch up, in a store that must not change.
std::shared_ptr<const ReadableCollection> stand_in_for(const Context& context, const storage::Namespace& name);

}  // namespace docfold::api
