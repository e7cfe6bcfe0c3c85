#include "api/operations/readable.h"

#include "api/operations/views.h"

namespace docfold::api {

ReadableCollection::ReadableCollection(const Context& context, const storage::Namespace& name) : context_(context) {
  context.reader()->require(name);
  if (!context.store().is_read_only() || !needs_refresh(*context.reader(), name)) return;
  scratch_folder_.emplace(temporary_folder() + "/docfold-");
  scratch_.emplace(storage::StoreOptions{
      .folder = scratch_folder_->path(), .defer_sync = true, .columns = {.background_upkeep = false}});
  copy_with_sources(context, name, scratch_->store);
  context_.emplace(Context{.instance = *scratch_, .interrupt = context.interrupt, .progress = context.progress});
}

}  // namespace docfold::api
