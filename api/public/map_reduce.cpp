// Jobs from C++, with JavaScript or with callables.
#include "api/operations/map_reduce.h"

#include "api/public/handle.h"
#include "lib/base/fail.h"

namespace docfold {
namespace {

class LogValues final : public Values {
 public:
  explicit LogValues(mr::Log& log) : count_(log.count()), reader_(log) {}

  std::uint64_t size() const override { return count_; }

 private:
  void advance() override { current_ = Access::value(reader_.next()); }

  std::uint64_t count_;
  mr::ValueReader reader_;
};

class CallableWorker final : public mr::Worker {
 public:
  explicit CallableWorker(const JobFunctions& functions) : functions_(functions) {}

  void map(bson::View document, mr::GroupTable& table) override {
    Access::assign(document_, document);
    table_ = &table;
    functions_.map(document_, emit_);
  }

  void reduce(bson::ValueView key, mr::Log& log, Buffer& result) override {
    LogValues values(log);
    bson::append_tagged(result, Access::view(functions_.reduce(Access::value(key), values)));
  }

  void finalize(bson::ValueView key, bson::ValueView value, Buffer& result) override {
    bson::append_tagged(result, Access::view(functions_.finalize(Access::value(key), Access::value(value))));
  }

 private:
  const JobFunctions& functions_;
  Document document_;
  mr::GroupTable* table_ = nullptr;
  Emit emit_ = [this](const Value& key, const Value& value) {
    table_->collect(Access::view(key), value ? Access::view(value) : bson::ValueView(bson::Type::Null));
    table_->spill_if_full();
  };
};

class CallableProgram final : public mr::Program {
 public:
  explicit CallableProgram(const JobFunctions& functions) : functions_(functions) {
    if (!functions.map || !functions.reduce) fail(ErrorCode::BadValue, "a job needs both map and reduce");
  }

  std::unique_ptr<mr::Worker> make_worker(const storage::Resources& /*resources*/) override {
    return std::make_unique<CallableWorker>(functions_);
  }
  bool has_finalize() const override { return static_cast<bool>(functions_.finalize); }

 private:
  const JobFunctions& functions_;
};

Document run(const detail::CollectionHandle& target, const Document& given, const JobControl& control,
             mr::Program* program) {
  api::Context context = target.context();
  bson::Options options("map_reduce", Access::instruction(given, "the job"));
  context.interrupt = api::time_limit(Interrupt(control.stop), options);
  context.print = control.print;
  if (control.progress) {
    context.progress = [&](const mr::WorkProgress& progress) {
      control.progress({static_cast<Progress::Phase>(progress.phase), progress.done, progress.total});
    };
  }
  return Access::document(bson::make_document([&](bson::Builder& reply) {
    api::map_reduce(context, target.name, options, reply, program);
    reply.add("ok", 1.0);
  }));
}

}  // namespace

Document Collection::map_reduce(std::string_view map_javascript, std::string_view reduce_javascript,
                                const Document& options, const JobControl& control) const {
  return run(target(), Document(options).set("map", map_javascript).set("reduce", reduce_javascript), control, nullptr);
}

Document Collection::map_reduce(const JobFunctions& functions, const Document& options,
                                const JobControl& control) const {
  CallableProgram program(functions);
  return run(target(), options, control, &program);
}

}  // namespace docfold
