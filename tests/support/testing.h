#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "api/context.h"

namespace docfold::testing {

/// A folder that is deleted with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(std::string_view within = "") const { return path_ / within; }
  /// Writes a file in it, and returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

inline std::filesystem::path source_folder() { return SOURCE_FOLDER; }

/// JSON in which strings may have single quotes, so that tests need no escapes. A backtick stands for a single quote.
bson::OwnedDocument json(std::string_view text);
/// Any JSON value, in the same notation.
bson::OwnedValue json_value(std::string_view text);
/// In the shell's notation.
std::string show(bson::ValueView value);
std::string show(bson::View document);

/// The message of the Error that `action` throws, after its code and a colon; or "no error".
std::string error_of(FunctionRef<void()> action);
bool contains(std::string_view text, std::string_view part);

/// Stops the test if long texts differ, and shows only where.
void require_same_text(std::string_view actual, std::string_view expected);

/// A store, driven through the command layer.
class TestStore {
 public:
  explicit TestStore(storage::StoreOptions options = {}) : instance(std::move(options)) {}

  /// The reply, whether or not the command failed.
  bson::OwnedDocument try_run(bson::View command);
  /// Throws the Error that a failed command, or its first write error, stands for.
  bson::OwnedDocument run(bson::View command);
  bson::OwnedDocument run(std::string_view command) { return run(json(command)); }

  void insert(std::string_view collection, const std::vector<bson::OwnedDocument>& documents);
  /// `documents` is the inside of a JSON array.
  void insert(std::string_view collection, std::string_view documents);
  /// Every document that a command's cursor gives.
  std::vector<bson::OwnedDocument> fetch(bson::View command);
  /// The same, in the shell's notation, with a space between documents.
  std::string list(std::string_view command);
  std::string contents(std::string_view collection);

  api::Instance instance;
  api::Context context{instance};
};

/// A `mapReduce` command on "input", inline unless `options` says otherwise.
bson::OwnedDocument job(std::string_view map, std::string_view reduce, std::string_view options = "{}");

/// The same without the command's name.
bson::OwnedDocument job_options(std::string_view map, std::string_view reduce, std::string_view options);
/// The options for each way of running a job. None of them may change its result.
std::vector<bson::OwnedDocument> job_variants();
bson::OwnedDocument with(bson::View command, bson::View more);

/// Seeded choices.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }
  const auto& pick(const auto& choices) { return choices[below(std::size(choices))]; }

 private:
  std::mt19937_64 engine_;
};

/// How many rounds a property test runs: `usual`, times $DOCFOLD_TEST_ROUNDS if that is set.
std::uint64_t rounds(std::uint64_t usual);
/// A test that tries every fault point tries only one in $DOCFOLD_TEST_STRIDE, for builds that are many times slower.
std::uint64_t stride();

}  // namespace docfold::testing
