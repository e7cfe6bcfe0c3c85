// Records are parsed in parallel, sorted by `_id`, and merged into the collection in one commit. When they are matched
// by other fields, they are first sorted by those, together with the stored documents, to find out their `_id`s.
#include "api/files/load.h"

#include <algorithm>

#include "api/files/chunks.h"
#include "lib/base/fail.h"
#include "storage/bulk.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

using Mode = LoadOptions::Mode;
using storage::Record;

/// A record's order in the sorter, which is never 0. Above two flags are its line in its chunk, and then the chunk.
struct Ticket {
  static constexpr std::uint64_t has_own_id = 1;
  static constexpr std::uint64_t may_match = 2;
  static constexpr int line_shift = 2;
  static constexpr int chunk_shift = 32;

  static std::uint64_t make(std::size_t chunk, std::uint64_t line, std::uint64_t flags) {
    return (chunk + 1) << chunk_shift | line << line_shift | flags;
  }
  static std::size_t chunk(std::uint64_t order) { return (order >> chunk_shift) - 1; }
  static std::uint64_t line(std::uint64_t order) { return (order & UINT32_MAX) >> line_shift; }
};

class Loader {
 public:
  Loader(const Context& context, const storage::Namespace& name, const LoadOptions& options)
      : context_(context), name_(name), options_(options) {
    resources_.memory_limit /= 2;
    if (options.match_fields != std::vector<std::string>{"_id"})
      std::ranges::transform(options.match_fields, std::back_inserter(match_paths_),
                             [](const auto& field) { return query::Path(field); });
    while (sorters_.size() < resources_.threads)
      sorters_.emplace_back(spill_, resources_.memory_limit / resources_.threads);
  }

  std::uint64_t run(std::span<const RecordSource> sources) {
    read_records(sources);
    storage::WriteTransaction transaction(context_.store(), {name_}, context_.interrupt);
    storage::CollectionEntry target =
        options_.drop ? storage::CollectionEntry{name_} : storage::existing_or_new(transaction, name_);
    if (!match_paths_.empty()) adopt_ids(transaction, target);
    const std::size_t indexes_before = target.indexes.size();
    std::ranges::copy_if(options_.indexes, std::back_inserter(target.indexes), [&](const storage::Index& index) {
      return std::ranges::find(target.indexes, index.name, &storage::Index::name) == target.indexes.end();
    });
    const auto resolver = [this](std::optional<bson::View> current, const Record& incoming, Buffer& scratch,
                                 unsigned /*worker*/) { return resolve(current, incoming, scratch); };
    const auto merge = target.indexes.size() > indexes_before ? storage::merge_by_copying : storage::merge_documents;
    merge(transaction, std::move(target), storage::RunSet(sorters_, spill_, resources_), resolver, resources_,
          storage::ColumnTiming::AtOnce);
    transaction.commit();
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
      chunks.read_all(resources_.threads, [&](const InputChunk& chunk, unsigned worker) {
        const std::size_t number = chunks_before + chunk.number;
        read_chunk(chunks, *source.format, chunk, number, sorters_[worker]);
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
                  storage::Sorter& sorter) {
    context_.interrupt.check();
    Buffer scratch;
    Buffer key;
    std::uint64_t count = 0;
    std::uint64_t line = 0;
    std::size_t next_newline = chunk.text.view().find('\n');
    const auto accept = [&](bson::View given, std::size_t offset) {
      for (; next_newline < offset; ++line) next_newline = chunk.text.view().find('\n', next_newline + 1);
      std::uint64_t flags = Ticket::has_own_id | (options_.mode != Mode::Insert ? Ticket::may_match : 0);
      const bson::View document = storage::prepare(given, scratch, [&] {
        flags &= ~Ticket::has_own_id;
        return chunk.ids[offset];
      });
      key.clear();
      append_match_key(key, document);
      sorter.add({key.view(), document.bytes(), Ticket::make(number, line, flags)});
      ++count;
    };
    format.parse(chunk.text.view(), chunk.is_last, accept,
                 [&](const RecordError& error) { reject(chunks.locate(error, chunk)); });
    taken_ += count;
  }

  /// A document that has none of the fields matches by its `_id`.
  void append_match_key(Buffer& key, bson::View document) const {
    const bool by_fields = std::ranges::any_of(
        match_paths_, [document](const query::Path& path) { return static_cast<bool>(path.find(document)); });
    if (!by_fields) return bson::append_key(key, document.front().value);
    key.push('\0');
    for (const query::Path& path : match_paths_) bson::append_key(key, path.find(document));
  }

  void reject(const Error& error) {
    const bool is_bad_record = error.code() != ErrorCode::OutOfDiskSpace &&
                               error.code() != ErrorCode::FileStreamFailed && error.code() != ErrorCode::InvalidOptions;
    if (!options_.skip || !is_bad_record) throw error;
    const std::lock_guard lock(mutex_);
    options_.skip(error);
  }

  /// For a fault that shows only once the records are sorted.
  void reject(const Record& record, const Error& error) {
    const ChunkOrigin& origin = origins_[Ticket::chunk(record.order)];
    std::string place = origin.source->file.name();
    if (origin.source->format->is_text())
      place += fmt::format(", line {}", origin.first_line + Ticket::line(record.order));
    reject({error.code(), fmt::format("{}: {}", place, error.what())});
    --taken_;
  }

  void adopt_ids(const storage::WriteTransaction& transaction, const storage::CollectionEntry& target) {
    Buffer key;
    sorters_.emplace_back(spill_, resources_.memory_limit / 2);
    for (const storage::CursorPointer stored = transaction.scan(target.id);
         target.id != storage::RangeId{} && stored->next(); key.clear()) {
      append_match_key(key, stored->document());
      sorters_.back().add(
          {key.view(),
           bson::make_document([&](bson::Builder& out) { out.add(stored->document().front()); }).view().bytes(), 0});
    }
    const storage::RunSet by_fields(sorters_, spill_, resources_);
    bson::OwnedValue id;
    Buffer id_key;
    for (const storage::CursorPointer cursor = by_fields.open(); cursor->next();) {
      const Record& record = cursor->record();
      const bool is_first = record.key != key.view();
      if (is_first) {
        key.assign(record.key);
        id = bson::OwnedValue(cursor->document().front().value);
      }
      if (record.order == 0) continue;
      if ((record.order & Ticket::has_own_id) != 0 && !bson::equal(id.get(), cursor->document().front().value) &&
          options_.mode != Mode::Delete) {
        reject(record, {ErrorCode::ImmutableField, "this record matches a document that has another _id"});
        continue;
      }
      const bson::OwnedDocument adopted = bson::make_document([&](bson::Builder& out) {
        for (const bson::Element& field : cursor->document())
          out.add(field.name, out.count() == 0 ? id.get() : field.value);
      });
      if (!is_first || options_.mode != Mode::Delete)
        sorters_.back().add({bson::key_of(id.get()), adopted.view().bytes(),
                             is_first ? record.order & ~Ticket::may_match : record.order});
    }
  }

  std::optional<bson::View> resolve(std::optional<bson::View> current, const Record& incoming, Buffer& scratch) {
    const bson::View fresh(incoming.value.data());
    if (options_.mode == Mode::Delete) return std::nullopt;
    if (!current) return fresh;
    try {
      if ((incoming.order & Ticket::may_match) == 0) storage::fail_duplicate(name_, nullptr, fresh);
      return options_.mode == Mode::Upsert ? fresh : storage::overlay(*current, fresh, scratch);
    } catch (const Error& error) {
      reject(incoming, error);
      return current;
    }
  }

  const Context& context_;
  const storage::Namespace& name_;
  const LoadOptions& options_;
  storage::Resources resources_ = context_.resources();
  storage::SpillFile spill_{context_.store().spill_folder()};
  std::vector<storage::Sorter> sorters_;
  std::vector<query::Path> match_paths_;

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
