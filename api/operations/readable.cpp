#include "api/operations/readable.h"

#include "api/operations/views.h"

namespace docfold::api {
namespace {

bool needs_stand_in(const Context& context, const storage::Namespace& name) {
  return context.store().is_read_only() && needs_refresh(*context.reader(), name);
}

}  // namespace

std::shared_ptr<const ReadableCollection> stand_in_for(const Context& context, const storage::Namespace& name) {
  return needs_stand_in(context, name) ? std::make_shared<const ReadableCollection>(context, name) : nullptr;
}

ReadableCollection::ReadableCollection(const Context& context, const storage::Namespace& name) : context_(context) {
  context.reader()->require(name);
  if (!needs_stand_in(context, name)) return;
  scratch_folder_.emplace(temporary_folder() + "/docfold-");
  scratch_.emplace(storage::StoreOptions{
      .folder = scratch_folder_->path(), .defer_sync = true, .columns = {.background_upkeep = false}});
  copy_with_sources(context, name, scratch_->store);
  context_.emplace(Context{.instance = *scratch_, .interrupt = context.interrupt, .progress = context.progress});
}

}  // namespace docfold::api
