#include "shell/opened_store.h"

#include <unistd.h>

namespace docfold::shell {

OpenedStore::OpenedStore(const storage::StoreOptions& options, IfServed if_served) {
  const std::string& folder = options.folder;
  const bool is_new = !folder.empty() && ::access(folder.c_str(), F_OK) != 0;
  try {
    instance_ = std::make_unique<api::Instance>(options);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::DBPathInUse && if_served == IfServed::Attach)
      owner_ = api::wire::Client::attach(folder);
    if (!owner_) throw;
    instance_ = std::make_unique<api::Instance>(storage::StoreOptions());
  }
  if (is_new && isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "Created a new store at %s.\n", folder.c_str());
}

void OpenedStore::let_others_attach() const try {
  if (!instance_->store.in_memory() && !instance_->store.is_read_only()) instance_->server(log_line).listen_as_store();
} catch (const Error& error) {
  log_line(std::string("docfold: other processes cannot attach to this store: ") + error.what());
}

void log_line(std::string_view line) { std::fprintf(stderr, "%.*s\n", static_cast<int>(line.size()), line.data()); }

}  // namespace docfold::shell
