#include "api/files/dump/dump.h"

#include "api/files/dump/archive.h"
#include "api/files/dump/folder.h"
#include "api/files/dump/metadata.h"
#include "api/operations/readable.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"

namespace docfold::api {
namespace {

/// Returns how many it has taken.
std::uint64_t take_documents(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
                             FunctionRef<void(bson::View)> take) {
  constexpr std::uint64_t documents_between_checks = 1024;
  std::uint64_t count = 0;
  for (const storage::CursorPointer cursor = reader.scan(reader.require(name)->id); cursor->next(); ++count) {
    if (count % documents_between_checks == 0) context.interrupt.check();
    take(cursor->document());
  }
  return count;
}

/// A view whose job fails must not keep the documents that it is made from out of the dump.
std::uint64_t take_view(const Context& context, const storage::Namespace& name, const Notice& notice,
                        FunctionRef<void(bson::View)> take) {
  const ReadableCollection view(context, name);
  try {
    refresh(view.context(), name);
  } catch (const Error& error) {
    context.interrupt.check();
    notice(fmt::format("{}: dumped only the definition, since {}", name.to_string(), error.what()));
    return 0;
  }
  return take_documents(context, *view.context().reader(), name, take);
}

}  // namespace

void dump(const Context& context, const DumpOptions& options) {
  const auto reader = context.reader();
  if (!options.collection.empty()) reader->require({options.database, options.collection});
  std::vector<DumpedCollection> chosen;
  for (const storage::CollectionPointer& collection : reader->catalog().list()) {
    const storage::Namespace& name = collection->name;
    const bool is_chosen = (options.database.empty() || name.database == options.database) &&
                           (options.collection.empty() || name.collection == options.collection);
    if (is_chosen && !collection->temporary)
      chosen.push_back({name.database, name.collection, write_metadata(*collection)});
  }
  const auto write_each = [&](FunctionRef<void(const DumpedCollection&, DocumentSource)> write) {
    for (const DumpedCollection& dumped : chosen) {
      const storage::Namespace name(dumped.database, dumped.collection);
      std::uint64_t count = 0;
      write(dumped, [&](FunctionRef<void(bson::View)> take) {
        count = needs_refresh(*reader, name) ? take_view(context, name, options.notice, take)
                                             : take_documents(context, *reader, name, take);
      });
      options.report(name, count);
    }
  };
  if (options.is_archive) {
    write_file(options.path, options.compression, [&](WriteBytes write) {
      write_archive_start(write, chosen);
      write_each([&](const DumpedCollection& dumped, DocumentSource documents) {
        write_to_archive(write, dumped, documents);
      });
    });
    return;
  }
  create_private_folder(options.path);
  write_each([&](const DumpedCollection& dumped, DocumentSource documents) {
    write_to_folder(options.path, dumped, documents, options.compression);
  });
}

}  // namespace docfold::api
