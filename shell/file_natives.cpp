#include <fcntl.h>

#include "api/commands/commands.h"
#include "api/files/export.h"
#include "api/files/import.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "shell/natives.h"
#include "storage/cursors.h"

namespace docfold::shell {
namespace {

using bson::Type;
using js::BsonArguments;

Type import_files(const api::Context& context, const api::Notice& notice, bson::View call, Buffer& out) {
  bson::Options request("import", call);
  std::vector<std::string> paths;
  for (const bson::Element& path : request.array("paths")) paths.emplace_back(text_argument("import", path.value));
  if (paths.empty() || std::ranges::contains(paths, "-")) fail(ErrorCode::BadValue, "import needs a file or a folder");
  api::FileImport import(paths, request.document("options"), notice);
  const std::uint64_t count = import.run(context, storage::Namespace::parse(request.required_string("ns")));
  const auto add_columns = [&](bson::Builder& columns) {
    for (const api::ColumnReport& column : import.columns()) columns.add(column.name, column.type);
  };
  return bson::write(out, bson::document([&](bson::Builder& result) {
                       result.add("imported", static_cast<double>(count)).add("files", import.file_count());
                       if (!import.columns().empty()) result.add("columns", bson::document(add_columns));
                     }));
}

/// The documents of an export. The script's own come first. The rest are those of a
/// command's cursor, which never become JavaScript, and so keep their types.
class ExportedDocuments final : public storage::RecordCursor {
 public:
  ExportedDocuments(const api::Context& context, std::string_view database, bson::View command,
                    storage::CursorPointer from_script)
      : context_(context), database_(database), command_(command), from_script_(std::move(from_script)) {}

  bool next() override {
    if (from_script_ && from_script_->next()) {
      record_ = from_script_->record();
      return true;
    }
    from_script_.reset();
    while (unread_ == std::default_sentinel && !command_.view().empty()) fetch_batch();
    if (unread_ == std::default_sentinel) return false;
    record_.value = unread_->value.payload();
    ++unread_;
    return true;
  }

 private:
  void fetch_batch() {
    reply_ = api::run_or_throw(context_, database_, command_);
    const bson::View cursor = bson::Options("a reply", reply_).document("cursor");
    if (cursor.empty()) fail(ErrorCode::BadValue, "export needs a command that gives a cursor");
    unread_ = cursor.front().value.as_document().begin();
    command_ = bson::make_document([&](bson::Builder& out) {
      if (cursor["id"].is_truthy()) out.add("getMore", cursor["id"]).add("batchSize", documents_per_batch);
    });
  }

  static constexpr std::int32_t documents_per_batch = 4096;

  const api::Context& context_;
  std::string database_;
  bson::OwnedDocument command_;
  storage::CursorPointer from_script_;
  bson::OwnedDocument reply_;
  bson::View::ElementIterator unread_;
};

/// Takes a script's documents from it while this thread may still call it.
storage::CursorPointer pull_documents(js::Heap& heap, const api::Context& context) {
  Buffer batch;
  bson::View::ElementIterator unread;
  Buffer document;
  const storage::CursorPointer pulled = storage::make_cursor([&](storage::Record& record) {
    if (unread == std::default_sentinel) {
      batch.clear();
      heap.call("__docfold_next_to_export", {}, batch);
      const bson::ValueView items = bson::load_tagged(batch.data());
      if (!items.is(Type::Array) || items.as_document().empty()) return false;
      unread = items.as_document().begin();
    }
    if (!unread->value.is(Type::Document)) fail(ErrorCode::BadValue, "export takes only documents");
    document.clear();
    write_narrowed(document, unread->value);
    record.value = document.view();
    ++unread;
    return true;
  });
  return storage::spool(*pulled, context.store().spill_folder());
}

Type export_file(js::Heap& heap, const api::Context& context, bson::View call, Buffer& out) {
  bson::Options request("export", call);
  api::FileExport output(std::string(request.required_string("path")), request.document("options"));
  context.store().sync();  // a file, like a printed line, may tell someone of a write
  const std::uint64_t count = output.run(
      context, std::make_unique<ExportedDocuments>(context, request.string("db").value_or(""),
                                                   request.document("command"), pull_documents(heap, context)));
  return bson::write(
      out, bson::document([&](bson::Builder& result) { result.add("exported", static_cast<double>(count)); }));
}

bson::View request_in(BsonArguments in) { return in[0].is(Type::Document) ? in[0].as_document() : bson::View(); }

}  // namespace

void define_file_natives(js::Heap& heap, const api::Context& context, const api::Notice& notice) {
  heap.define("__docfold_import", [&context, notice](BsonArguments in, Buffer& out) {
    return import_files(context, notice, request_in(in), out);
  });
  heap.define("__docfold_export",
              [&](BsonArguments in, Buffer& out) { return export_file(heap, context, request_in(in), out); });
  heap.define("cat", [](BsonArguments in, Buffer& out) {
    const std::string text =
        read_file(File(std::string(text_argument("cat", in[0])), O_RDONLY), bson::max_document_size);
    if (!is_utf8(text)) fail(ErrorCode::BadValue, "cat reads only UTF-8");
    return bson::write(out, text);
  });
}

}  // namespace docfold::shell
