// Stages that order and cut the whole stream.
#include <random>

#include "mr/pipeline/stage.h"
#include "mr/scan/dispatch.h"

namespace docfold::mr::pipeline {
namespace {

Stream window(Environment& environment, Stream input, std::uint64_t skip, std::optional<std::uint64_t> limit) {
  return stream_of(environment, storage::window(std::move(input).whole(), skip, limit));
}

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

Stage sort_stage(const Site& site) {
  if (site.document().empty()) fail(ErrorCode{15976}, "$sort stage must have at least one sort key");
  return [&environment = site.environment, pattern = query::KeyPattern::for_sort(site.document()),
          wanted = site.wanted](const Stream& input) {
    return stream_of(environment, sort_stream(environment, input, wanted,
                                              [&](bson::View document, std::uint64_t /*position*/, Buffer& key,
                                                  Buffer& /*scratch*/) {
                                                return pattern.append_sort_key(key, document), document;
                                              }));
  };
}

Stage window_stage(const Site& site) {
  return [&environment = site.environment, count = count_operand({site.name, site.operand}),
          limits = site.name == "$limit"](Stream input) {
    return window(environment, std::move(input), limits ? 0 : count, limits ? std::optional(count) : std::nullopt);
  };
}

Stage sample_stage(const Site& site) {
  bson::Options options = site.options();
  options.required("size");
  const std::optional<std::uint64_t> size = options.count("size");
  options.finish(ErrorCode{28748});
  return [&environment = site.environment, size](const Stream& input) {
    const auto shuffled =
        sort_stream(environment, input, size,
                    [](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& /*scratch*/) {
                      thread_local std::mt19937_64 random(std::random_device{}());
                      return key.append_number(random()), document;
                    });
    return window(environment, stream_of(environment, shuffled), 0, size);
  };
}

}  // namespace docfold::mr::pipeline
