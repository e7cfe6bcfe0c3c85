#include "api/files/stream.h"

#include "api/files/chunks.h"
#include "api/operations/job_options.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"
#include "mr/job/reduce_phase.h"
#include "mr/job/script_worker.h"

namespace docfold::api {
namespace {

constexpr std::size_t output_buffer_size = 1 << 20;
/// Keys are reduced in batches of about this much.
constexpr std::size_t batch_size = 4 << 20;

/// The other engine runs a process for each core, so this is one worker.
struct StreamedJob {
  StreamedJob(const Context& context, bson::View given)
      : job{.input = {{"stream", "input"}}, .resources = {.interrupt = context.interrupt}} {
    const storage::Snapshot empty(context.store());
    bson::Options options("a streamed job", given);
    job.input.query.filter =
        context.filter(empty, job.input.collection, options.document("query"), context.constants());
    job.reduce_singles = options.flag("reduceSingles");
    job.rereduce = options.flag("rereduce");
    parse_resources(options, job);
    job.resources.threads = 1;
    program = parse_script(empty, job, options, {.fold = false, .print = context.print});
    refuse_couchdb_reducer(*program);
    options.finish();
  }

  mr::Job job;
  std::unique_ptr<mr::ScriptProgram> program;
};

class Lines final : public mr::PendingOutput {
 public:
  explicit Lines(File& file) : file_(file) {}

  /// Ends a line with the value.
  void add(std::string_view start, bson::ValueView value) {
    bson::append_json(text_ += start, value, bson::JsonStyle::Lossless);
    text_ += '\n';
    if (text_.size() >= output_buffer_size) finish(0);
  }
  void add(std::size_t /*partition*/, std::string_view /*encoded_key*/, bson::View document) override {
    mr::check_storable_key(document.front().value);
    add("", document.value());
  }
  void finish(std::size_t /*partition*/) override {
    file_.write(text_);
    text_.clear();
  }
  void commit(mr::JobResult& /*result*/) override {}

 private:
  File& file_;
  std::string text_;
};

/// The lines between the two halves, as documents of `key`, `place` and `pair`.
class EmitFormat final : public Format {
 public:
  std::size_t cut(std::string_view text) const override { return text.rfind('\n') + 1; }

  void parse(std::string_view chunk, bool /*is_last*/, Accept accept, Reject reject) const override {
    bson::JsonReader json;
    Buffer document;
    for (std::size_t at = 0, end = 0; at < chunk.size(); at = end + 1, document.clear()) {
      end = std::min(chunk.find('\n', at), chunk.size());
      try {
        if (end > at) accept(parse_line(chunk.substr(at, end - at), json, document), at);
      } catch (const Error& error) {
        reject({error.code(), error.what(), at});
      }
    }
  }

 private:
  static bson::View parse_line(std::string_view line, bson::JsonReader& json, Buffer& out) {
    const auto require = [](bool holds) {
      if (!holds) fail(ErrorCode::FailedToParse, "this is not a line from docfold stream map");
    };
    const std::size_t first = line.find('\t');
    const std::size_t second = line.find('\t', first + 1);
    require(second != std::string_view::npos);
    bson::Builder fields(out);
    fields.add("key", line.substr(0, first)).add("place", line.substr(first + 1, second - first));
    fields.add("pair", [&](Buffer& pair) { return json.read_padded(line.substr(second + 1), pair); });
    const bson::View document = fields.finish();
    require(document["pair"].is(bson::Type::Array) && document["pair"].as_document().count() == 2);
    return document;
  }
};

/// An Error from `accept` gets the place of its record.
void read_records(const InputFile& input, Format& format, const Interrupt& interrupt,
                  FunctionRef<void(bson::View)> accept) {
  ChunkReader(input, format, "").read_all(1, [&](const InputChunk& chunk, unsigned /*worker*/) {
    interrupt.check();
    format.parse(
        chunk.text.view(), chunk.is_last, [&](bson::View record, std::size_t /*offset*/) { accept(record); },
        [](const RecordError& error) { throw error; });
  });
}

/// Collects whole keys, and gives them to the engine's own shuffle and reduce phase.
class Reduction {
 public:
  Reduction(const Context& context, StreamedJob& parsed, File& output)
      : job_(parsed.job),
        crew_(*parsed.program, job_.resources),
        folder_(context.store().spill_folder()),
        lines_(output) {}

  void add(bson::View line) {
    const std::string_view key = line["key"].as_string();
    if (key < last_key_) fail(ErrorCode::BadValue, "the lines are not sorted by key");
    if (key != last_key_ && batch_ && batch_->bytes >= batch_size) reduce_batch();
    last_key_ = key;
    if (!batch_) batch_ = std::make_unique<KeyBatch>(folder_, job_.resources.memory_limit / 2);
    sort_key_.assign(key);
    sort_key_.push('\t');
    sort_key_.append(line["place"].as_string());
    batch_->sorter.add({sort_key_.view(), line["pair"].payload()});
    batch_->bytes += line.bytes().size();
  }

  void reduce_batch() {
    if (!batch_) return;
    const std::unique_ptr<KeyBatch> batch = std::move(batch_);
    const storage::RunSet sorted({&batch->sorter, 1}, batch->spill, job_.resources);
    mr::GroupTable table(batch->spill, job_.resources.memory_limit / 2, 0);
    for (const storage::CursorPointer pairs = sorted.open(); pairs->next(); table.spill_if_full())
      table.collect(pairs->document()["0"], pairs->document()["1"]);
    std::vector<std::vector<storage::RunPointer>> runs;
    runs.push_back(table.finish());
    mr::JobResult counts;
    mr::reduce_partitions(job_, {std::move(runs), batch->spill, job_.resources}, {{}}, crew_, lines_, counts);
  }

 private:
  struct KeyBatch {
    KeyBatch(const std::string& folder, std::size_t memory_limit) : spill(folder), sorter(spill, memory_limit) {}
    storage::SpillFile spill;
    storage::Sorter sorter;
    std::size_t bytes = 0;
  };

  const mr::Job& job_;
  mr::Crew crew_;
  std::string folder_;
  Lines lines_;
  std::unique_ptr<KeyBatch> batch_;
  std::string last_key_;
  Buffer sort_key_;
};

}  // namespace

void stream_map(const Context& context, bson::View options, const InputFile& input, File& output) {
  const StreamedJob parsed(context, options);
  mr::ScriptWorker worker(*parsed.program, parsed.job.resources);
  Lines lines(output);
  Buffer pair;
  std::uint64_t documents = 0;
  read_records(input, *json_format(), context.interrupt, [&](bson::View document) {
    bson::check_limits(document);
    if (!parsed.job.input.query.filter.matches(document)) return;
    const bson::ValueView id = document["_id"];
    const std::string place = id ? to_hex(bson::key_of(id)) : fmt::format("{:012x}", documents++);
    std::uint32_t number = 0;
    for (const auto& [key, value] : worker.list_emits(document)) {
      pair.clear();
      lines.add(fmt::format("{}\t{}{:08x}\t", to_hex(bson::key_of(key)), place, number++),
                bson::Builder(pair).push(key).push(value).finish_array());
    }
  });
  lines.finish(0);
}

void stream_reduce(const Context& context, bson::View options, const InputFile& input, File& output) {
  StreamedJob parsed(context, options);
  Reduction reduction(context, parsed, output);
  EmitFormat format;
  read_records(input, format, context.interrupt, [&](bson::View line) { reduction.add(line); });
  reduction.reduce_batch();
}

}  // namespace docfold::api
