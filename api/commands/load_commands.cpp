// An import into a store that another process serves. The files are read here, since a server must not read files for
// its clients, and their records go over in three commands of our own: `startLoad`, `addToLoad` and `commitLoad`. The
// connection holds them meanwhile, so a client that dies leaves nothing behind. Both ends are in this file.
#include "api/commands/load_commands.h"

#include <algorithm>

#include "api/commands/command.h"
#include "api/commands/commands.h"
#include "api/operations/reads.h"
#include "lib/base/fail.h"
#include "storage/cursors.h"
#include "storage/documents.h"

namespace docfold::api {

struct PendingLoad {
  std::unique_ptr<RecordSink> sink;
  unsigned workers;
  bool skips_errors;
};

namespace {

using bson::Builder;

constexpr std::size_t batch_bytes = 4 << 20;
constexpr std::uint64_t most_workers = 4096;

std::shared_ptr<PendingLoad>& pending_load(const CommandCall& call, bool must_exist) {
  call.context.refuse_in_transaction(call.subject.name);
  if (call.context.pending_load == nullptr || (must_exist && !*call.context.pending_load))
    fail(ErrorCode::IllegalOperation, "{} is for docfold's own imports into a store that is being served",
         call.subject.name);
  return *call.context.pending_load;
}

bson::View fields_of(bson::ValueView value) {
  if (!value.is(bson::Type::Document))
    fail(ErrorCode::TypeMismatch, "expected a document, not {}", type_name(value.type()));
  return value.as_document();
}

void start_load(CommandCall& call) {
  bson::Options& options = call.options;
  const std::uint64_t mode = options.count("mode").value_or(0);
  if (mode > static_cast<std::uint64_t>(MergeRules::Mode::Delete))
    fail(ErrorCode::BadValue, "there is no mode {}", mode);
  MergeRules rules{.mode = static_cast<MergeRules::Mode>(mode), .drop = options.flag("drop")};
  for (const bson::Element& field : options.document("matchFields")) rules.match_fields.emplace_back(field.name);
  for (const bson::Element& index : options.array("indexes")) rules.indexes.emplace_back(fields_of(index.value));
  bson::Options given("the options of a load", options.document("options"));
  rules.options = storage::CollectionOptions::read(given, storage::CollectionOptions::Origin::User);
  if (rules.options.pipeline_view) fail(ErrorCode::BadValue, "records cannot go into a view");
  const auto workers =
      static_cast<unsigned>(std::clamp<std::uint64_t>(options.count("workers").value_or(1), 1, most_workers));
  const bool skips_errors = options.flag("skipErrors");
  options.finish();
  pending_load(call, false) = std::make_shared<PendingLoad>(
      PendingLoad{start_bulk_load(call.context, call.collection(), std::move(rules), workers), workers, skips_errors});
}

// Each record is two items: its number, which is negative if its `_id` was made for it, and its document.
void add_to_load(CommandCall& call) {
  const PendingLoad& load = *pending_load(call, true);
  const auto worker = static_cast<unsigned>(call.options.count("worker").value_or(0) % load.workers);
  const bson::View records = call.options.array("records");
  call.options.finish();
  Buffer scratch;
  std::int64_t number = 0;
  for (const bson::Element& item : records) {
    if (number == 0) {
      number = item.value.exact_integer().value_or(0);
      if (number == 0 || number == INT64_MIN) fail(ErrorCode::BadValue, "a record needs its number");
      continue;
    }
    load.sink->add(worker, storage::prepare(fields_of(item.value), scratch),
                   static_cast<std::uint64_t>(std::abs(number)), number > 0);
    number = 0;
  }
}

// It answers with a cursor of the records that were rejected, or with the one that ended it among an error's fields.
void commit_load(CommandCall& call) {
  call.options.finish();
  const std::shared_ptr<PendingLoad> load = std::move(pending_load(call, true));
  struct Rejections {
    storage::SpillFile spill;
    storage::RunSet sorted = {};
  };
  const std::shared_ptr<Rejections> rejected(new Rejections{storage::SpillFile(call.context.store().spill_folder())});
  storage::Sorter sorter(rejected->spill, batch_bytes);
  std::mutex mutex;
  load->sink->commit(call.context, [&](std::uint64_t number, const Error& error) {
    const bson::OwnedDocument rejection = bson::make_document([&](Builder& out) {
      out.add("record", number).add("reason", static_cast<std::int32_t>(error.code())).add("message", error.what());
    });
    if (!load->skips_errors) throw Error(error.code(), error.what(), rejection.view().bytes());
    const std::lock_guard lock(mutex);
    sorter.add({bson::key_of(rejection["record"]), rejection.view().bytes()});
  });
  rejected->sorted = storage::RunSet({&sorter, 1}, rejected->spill, {});
  call.context.instance.cursors.open(call.reply, fmt::format("{}.$cmd.commitLoad", call.database),
                                     storage::owning(rejected, rejected->sorted.open()), std::nullopt);
}

constexpr Command commands[] = {{"startLoad", start_load}, {"addToLoad", add_to_load}, {"commitLoad", commit_load}};

class LoadInOwner final : public RecordSink {
 public:
  LoadInOwner(const Context& context, const storage::Namespace& name, const MergeRules& rules, bool skips_errors)
      : context_(context), database_(name.database), batches_(context.resources().threads) {
    send([&](Builder& out) {
      out.add("startLoad", name.collection).add("mode", static_cast<std::int32_t>(rules.mode));
      out.add("drop", rules.drop).add("skipErrors", skips_errors).add("workers", batches_.size());
      out.add("options", rules.options.to_bson().view());
      out.add("matchFields", bson::document([&](Builder& fields) {
                for (const std::string& field : rules.match_fields) fields.add(field, true);
              }));
      out.add("indexes", bson::array([&](Builder& list) {
                for (const storage::Index& index : rules.indexes) list.push(index.specification.view());
              }));
    });
  }

  void add(unsigned worker, bson::View document, std::uint64_t number, bool has_own_id) override {
    RecordBatch& batch = batches_[worker];
    if (!batch.records) batch.records.emplace(batch.bytes);
    batch.records->push(static_cast<std::int64_t>(number) * (has_own_id ? 1 : -1)).push(document);
    if (batch.bytes.size() >= batch_bytes) send_batch(worker);
  }

  void commit(const Context& /*context*/, Reject reject) override {
    for (unsigned worker = 0; worker < batches_.size(); ++worker) send_batch(worker);
    const auto pass_on = [&](bson::View rejection) {
      reject(static_cast<std::uint64_t>(rejection["record"].as_integer()),
             {static_cast<ErrorCode>(rejection["reason"].as_integer()), std::string(rejection["message"].as_string())});
    };
    bson::OwnedDocument reply;
    try {
      reply = send([](Builder& out) { out.add("commitLoad", 1); });
    } catch (const Error& error) {
      if (const bson::View details(error.details().data()); details["record"]) pass_on(details);
      throw;
    }
    for (;;) {
      const bson::View cursor = reply["cursor"].as_document();
      const bson::View batch = cursor.front().value.as_document();
      for (const bson::Element& rejection : batch) pass_on(rejection.value.as_document());
      if (!cursor["id"].is_truthy()) return;
      reply = send([&](Builder& out) { out.add("getMore", cursor["id"]); });
    }
  }

 private:
  struct alignas(64) RecordBatch {
    Buffer bytes;
    std::optional<Builder> records;
  };

  bson::OwnedDocument send(FunctionRef<void(Builder&)> fill) {
    const bson::OwnedDocument command = bson::make_document(fill);
    const std::lock_guard lock(mutex_);
    return run_or_throw(context_, database_, command);
  }

  void send_batch(unsigned worker) {
    RecordBatch& batch = batches_[worker];
    if (!batch.records) return;
    const bson::ValueView records = batch.records->finish_array();
    send([&](Builder& out) { out.add("addToLoad", 1).add("worker", std::size_t{worker}).add("records", records); });
    batch.records.reset();
    batch.bytes.clear();
  }

  const Context& context_;
  std::string database_;
  std::vector<RecordBatch> batches_;
  std::mutex mutex_;
};

}  // namespace

std::span<const Command> load_commands() { return commands; }

std::unique_ptr<RecordSink> start_load_in_owner(const Context& context, const storage::Namespace& name,
                                                const MergeRules& rules, bool skips_errors) {
  return std::make_unique<LoadInOwner>(context, name, rules, skips_errors);
}

}  // namespace docfold::api
