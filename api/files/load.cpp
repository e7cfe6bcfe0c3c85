#include "api/files/load.h"

#include <algorithm>

#include "api/commands/load_commands.h"
#include "api/files/chunks.h"
#include "lib/base/fail.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

/// A record's number, which is never 0: its chunk, above its line in that chunk.
struct Ticket {
  static constexpr int chunk_shift = 30;

  static std::uint64_t make(std::size_t chunk, std::uint64_t line) { return (chunk + 1) << chunk_shift | line; }
  static std::size_t chunk(std::uint64_t number) { return (number >> chunk_shift) - 1; }
  static std::uint64_t line(std::uint64_t number) { return number % (1 << chunk_shift); }
};

class Loader {
 public:
  Loader(const Context& context, const storage::Namespace& name, const LoadOptions& options)
      : context_(context),
        options_(options),
        sink_(context.owner != nullptr ? start_load_in_owner(context, name, options.rules, options.skip != nullptr)
                                       : start_bulk_load(context, name, options.rules, context.resources().threads)) {}

  std::uint64_t run(std::span<const RecordSource> sources) {
    read_records(sources);
    sink_->commit(context_, [this](std::uint64_t number, const Error& error) { reject(number, error); });
    return taken_;
  }

 private:
  struct ChunkOrigin {
    const RecordSource* source = nullptr;
    std::uint64_t first_line = 0;
  };

  void read_records(std::span<const RecordSource> sources) {
    std::uint64_t total_bytes = 0;
    for (const RecordSource& source : sources) total_bytes += source.file.size();
    std::uint64_t bytes_before = 0;
    for (const RecordSource& source : sources) {
      ChunkReader chunks(source.file, *source.format, options_.encoding);
      const std::size_t chunks_before = origins_.size();
      chunks.read_all(context_.resources().threads, [&](const InputChunk& chunk, unsigned worker) {
        const std::size_t number = chunks_before + chunk.number;
        read_chunk(chunks, *source.format, chunk, number, worker);
        const std::lock_guard lock(mutex_);
        origins_.resize(std::max(origins_.size(), number + 1));
        origins_[number] = {&source, chunk.start.line};
        if (context_.progress)
          context_.progress({mr::WorkProgress::Phase::Read, bytes_before + chunks.bytes_read(), total_bytes});
      });
      bytes_before += source.file.size();
    }
    if (context_.progress) context_.progress({mr::WorkProgress::Phase::Commit, 0, 0});
  }

  /// `number` counts the chunks of all the files.
  void read_chunk(const ChunkReader& chunks, const Format& format, const InputChunk& chunk, std::size_t number,
                  unsigned worker) {
    context_.interrupt.check();
    Buffer scratch;
    std::uint64_t count = 0;
    std::uint64_t line = 0;
    std::size_t next_newline = chunk.text.view().find('\n');
    const auto accept = [&](bson::View given, std::size_t offset) {
      for (; next_newline < offset; ++line) next_newline = chunk.text.view().find('\n', next_newline + 1);
      bool has_own_id = true;
      const bson::View document = storage::prepare(given, scratch, [&] {
        has_own_id = false;
        return chunk.ids[offset];
      });
      sink_->add(worker, document, Ticket::make(number, line), has_own_id);
      ++count;
    };
    format.parse(chunk.text.view(), chunk.is_last, accept,
                 [&](const RecordError& error) { reject(chunks.locate(error, chunk)); });
    taken_ += count;
  }

  void reject(const Error& error) {
    constexpr ErrorCode not_about_a_record[] = {ErrorCode::OutOfDiskSpace, ErrorCode::FileStreamFailed,
                                                ErrorCode::InvalidOptions, ErrorCode::HostUnreachable,
                                                ErrorCode::Interrupted};
    const bool is_bad_record = !std::ranges::contains(not_about_a_record, error.code());
    if (!options_.skip || !is_bad_record) throw error;
    const std::lock_guard lock(mutex_);
    options_.skip(error);
  }

  /// For a fault that shows only once the records are sorted.
  void reject(std::uint64_t number, const Error& error) {
    const ChunkOrigin& origin = origins_[Ticket::chunk(number)];
    std::string place = origin.source->file.name();
    if (origin.source->format->is_text()) place += fmt::format(", line {}", origin.first_line + Ticket::line(number));
    reject({error.code(), fmt::format("{}: {}", place, error.what())});
    --taken_;
  }

  const Context& context_;
  const LoadOptions& options_;
  std::unique_ptr<RecordSink> sink_;

  std::mutex mutex_;
  std::atomic<std::uint64_t> taken_ = 0;
  std::vector<ChunkOrigin> origins_;
};

}  // namespace

std::uint64_t load_records(const Context& context, const storage::Namespace& name,
                           std::span<const RecordSource> sources, const LoadOptions& options) {
  return Loader(context, name, options).run(sources);
}

}  // namespace docfold::api
