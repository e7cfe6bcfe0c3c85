// Stages that order and cut the whole stream.
#include <random>

#include "mr/pipeline/stage.h"
#include "mr/scan/dispatch.h"

namespace docfold::mr::pipeline {
namespace {

Stream window(Environment& environment, Stream input, std::uint64_t skip, std::optional<std::uint64_t> limit) {
  return stream_of(environment, storage::window(std::move(input).whole(), skip, limit));
}

class SortStage final : public Stage {
 public:
  explicit SortStage(const StageSource& source)
      : environment_(source.environment),
        pattern_(query::KeyPattern::for_sort(source.document(), source.constants)),
        limit_(source.wanted) {}

  Stream run(Stream input) const override {
    const auto write_key = [this](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& /*scratch*/) {
      pattern_.append_sort_key(key, document);
      return document;
    };
    return stream_of(environment_, sort_stream(environment_, input, limit_, write_key));
  }

  query::PathSet paths(const query::PathSet& wanted) const override {
    query::PathSet read = pattern_.paths();
    read.add(wanted);
    return read;
  }

 private:
  Environment& environment_;
  query::KeyPattern pattern_;
  std::optional<std::uint64_t> limit_;
};

/// `$skip` and `$limit`.
class CutStage final : public Stage {
 public:
  CutStage(Environment& environment, std::uint64_t skip, std::optional<std::uint64_t> limit)
      : environment_(environment), skip_(skip), limit_(limit) {}

  Stream run(Stream input) const override { return window(environment_, std::move(input), skip_, limit_); }
  query::PathSet paths(const query::PathSet& wanted) const override { return wanted; }

 private:
  Environment& environment_;
  std::uint64_t skip_;
  std::optional<std::uint64_t> limit_;
};

/// Sorts by a random key, and takes the first documents.
class SampleStage final : public Stage {
 public:
  SampleStage(Environment& environment, std::optional<std::uint64_t> size) : environment_(environment), size_(size) {}

  Stream run(Stream input) const override {
    const auto write_key = [](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& /*scratch*/) {
      thread_local std::mt19937_64 random(std::random_device{}());
      key.append_number(random());
      return document;
    };
    return window(environment_, stream_of(environment_, sort_stream(environment_, input, size_, write_key)), 0, size_);
  }

  query::PathSet paths(const query::PathSet& wanted) const override { return wanted; }

 private:
  Environment& environment_;
  std::optional<std::uint64_t> size_;
};

}  // namespace

std::shared_ptr<storage::RunSet> sort_stream(Environment& environment, const Stream& input,
                                             std::optional<std::uint64_t> wanted, KeyWriter write_key) {
  const auto add = [&](std::size_t split, CursorPointer documents, storage::Sorter& sorter) {
    Buffer key;
    Buffer scratch;
    std::uint64_t position = split << position_bits;
    for (documents = input.transformed(std::move(documents)); documents->next(); key.clear()) {
      const bson::View document = write_key(documents->document(), position++, key, scratch);
      sorter.add({key.view(), document.bytes(), split});
    }
  };
  return sort_splits(*input.splits, environment.spill, environment.resources, wanted, add);
}

Stream stream_of(Environment& environment, std::shared_ptr<storage::RunSet> documents) {
  return {std::make_shared<Splits>(Splits::of_sorted(std::move(documents), environment.resources))};
}

Stream stream_of(Environment& environment, CursorPointer documents) {
  return {std::make_shared<Splits>(std::move(documents), environment.resources)};
}

std::uint64_t count_operand(const bson::Element& stage) {
  const bool limits = stage.name == "$limit";
  const std::optional<std::int64_t> count = stage.value.exact_integer();
  if (!count) fail(ErrorCode{limits ? 15957 : 15972}, "{} takes a whole number", stage.name);
  if (*count < (limits ? 1 : 0))
    fail(ErrorCode{limits ? 15958 : 15956}, "{} must {}", stage.name, limits ? "be positive" : "not be negative");
  return static_cast<std::uint64_t>(*count);
}

StagePointer sort_stage(const StageSource& source) {
  if (source.document()["$natural"]) fail(ErrorCode{16410}, "$sort cannot take $natural");
  if (source.document().empty()) fail(ErrorCode{15976}, "$sort stage must have at least one sort key");
  return std::make_unique<SortStage>(source);
}

StagePointer cut_stage(const StageSource& source) {
  const std::uint64_t count = count_operand({source.name, source.operand});
  if (source.name == "$limit") return std::make_unique<CutStage>(source.environment, 0, count);
  return std::make_unique<CutStage>(source.environment, count, std::nullopt);
}

StagePointer sample_stage(const StageSource& source) {
  bson::Options options = source.options();
  options.required("size");
  const double size = options.number("size").value_or(0);
  if (!(size >= 1)) fail(ErrorCode{28747}, "the size of $sample must be at least 1");
  source.constants.now();  // it draws on chance
  options.finish(ErrorCode{28748});
  return std::make_unique<SampleStage>(source.environment, static_cast<std::uint64_t>(std::min(size, 0x1p62)));
}

}  // namespace docfold::mr::pipeline
