#include "api/files/import.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "lib/bson/json_reader.h"
#include "storage/bulk.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

constexpr std::size_t chunk_size = 1 << 20;
constexpr std::size_t longest_line = 128 << 20;

struct Chunk {
  Buffer text;
  std::uint64_t first_line = 1;
  std::uint64_t lines = 0;
  std::optional<bson::ObjectIds> ids;
};

/// Hands out whole lines. Thread-safe.
class Chunker {
 public:
  explicit Chunker(File& file) : file_(file) {}

  bool next(Chunk& chunk) {
    const std::lock_guard lock(mutex_);
    chunk.text.assign(rest_.view());
    chunk.first_line = next_line_;
    std::size_t end = std::string_view::npos;
    while (end == std::string_view::npos) {
      if (chunk.text.size() > longest_line)
        fail(ErrorCode::BSONObjectTooLarge, "line {} is longer than {} MiB", next_line_, longest_line >> 20);
      const std::size_t before = chunk.text.size();
      const bool more = file_.read(chunk.text, chunk_size) > 0;
      const std::size_t newline = chunk.text.view(before).rfind('\n');
      end = !more ? before : newline == std::string_view::npos ? newline : before + newline + 1;
    }
    rest_.assign(chunk.text.view(end));
    chunk.text.extend(bson::JsonReader::padding);
    chunk.text.truncate(end);
    chunk.lines = static_cast<std::uint64_t>(std::ranges::count(chunk.text.view(), '\n'));
    next_line_ += chunk.lines;
    chunk.ids.emplace(chunk.lines + 1);
    return end > 0;
  }

 private:
  File& file_;
  std::mutex mutex_;
  Buffer rest_;
  std::uint64_t next_line_ = 1;
};

}  // namespace

std::uint64_t import_file(const Context& context, const storage::Namespace& name, File& file,
                          const ImportOptions& options) {
  const storage::Resources resources = context.resources();
  storage::SpillFile spill(context.store().spill_folder());
  std::vector<storage::Sorter> sorters;
  while (sorters.size() < resources.threads) sorters.emplace_back(spill, resources.memory_limit / resources.threads);
  Chunker chunker(file);
  EarliestError errors;
  std::atomic<std::uint64_t> total = 0;
  run_workers(resources.threads, [&](unsigned worker) {
    bson::JsonReader reader;
    Buffer parsed, scratch, key;
    std::uint64_t count = 0;
    Chunk chunk;
    std::uint64_t line = 0;
    try {
      while (!errors.any() && chunker.next(chunk)) {
        context.interrupt.check();
        std::string_view rest = chunk.text.view();
        if (chunk.first_line == 1 && rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
        for (line = chunk.first_line; !rest.empty(); ++line) {
          const std::string_view text = rest.substr(0, rest.find('\n'));
          rest.remove_prefix(std::min(rest.size(), text.size() + 1));
          if (text.find_first_not_of(" \t\r") == std::string_view::npos) continue;
          try {
            parsed.clear();
            if (reader.read_padded(text, parsed) != bson::Type::Document)
              fail(ErrorCode::FailedToParse, "expected a JSON object");
            const bson::View document = storage::prepare(bson::View(parsed.data()), scratch,
                                                         [&] { return (*chunk.ids)[line - chunk.first_line]; });
            key.clear();
            bson::append_key(key, document.front().value);
            sorters[worker].add({key.view(), document.bytes(), line});
            ++count;
          } catch (const Error& error) {
            fail(error.code(), "{}, line {}: {}", file.path(), line, error.what());
          }
        }
      }
    } catch (...) {
      errors.record(line);
    }
    total += count;
  });
  errors.rethrow();
  const storage::RunSet documents(sorters, spill, resources);
  storage::Transaction transaction(context.store(), {name}, context.interrupt);
  const auto resolve = [&](std::optional<bson::View> current, const storage::Record& incoming, Buffer&, unsigned) {
    if (current) storage::fail_duplicate(name, nullptr, *current);
    return std::optional(bson::View(incoming.value.data()));
  };
  storage::merge_documents(transaction,
                           options.drop ? storage::Collection{name} : storage::existing_or_new(transaction, name),
                           documents, resolve, resources);
  return total;
}

}  // namespace docfold::api
