#include "tests/support/testing.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "api/commands/commands.h"
#include "lib/base/text.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"

namespace docfold::testing {

namespace {

std::uint64_t factor_from(const char* variable) {
  const char* factor = std::getenv(variable);
  return static_cast<std::uint64_t>(factor != nullptr ? parse_integer(factor).value_or(1) : 1);
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "docfold-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

bson::OwnedDocument json(std::string_view text) {
  std::string strict(text);
  std::ranges::replace(strict, '\'', '"');
  std::ranges::replace(strict, '`', '\'');
  return bson::from_json(strict);
}

bson::OwnedValue json_value(std::string_view text) {
  return bson::OwnedValue(json(fmt::format("{{'v': {}}}", text))["v"]);
}

std::string show(bson::ValueView value) { return bson::to_json(value, bson::JsonStyle::Shell); }
std::string show(bson::View document) { return show(document.value()); }

std::string error_of(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return fmt::format("{}: {}", static_cast<int>(error.code()), error.what());
  }
  return "no error";
}

bool contains(std::string_view text, std::string_view part) {
  const bool found = text.contains(part);
  if (!found) MESSAGE("looked in: ", std::string(text));
  return found;
}

void require_same_text(std::string_view actual, std::string_view expected) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  const std::size_t from = same - std::min<std::size_t>(same, 100);

  REQUIRE(std::string(actual.substr(from, 200)) == std::string(expected.substr(from, 200)));
}

bson::OwnedDocument TestStore::try_run(bson::View command) {
  Buffer reply;
  api::run_command(context, "test", command, reply);
  return bson::OwnedDocument(std::move(reply));
}

bson::OwnedDocument TestStore::run(bson::View command) {
  bson::OwnedDocument reply = try_run(command);
  const bson::View failure =
      reply["writeErrors"] ? reply["writeErrors"].as_document()["0"].as_document() : reply.view();
  if (failure["code"])
    throw Error(static_cast<ErrorCode>(failure["code"].as_integer()), std::string(failure["errmsg"].as_string()));
  return reply;
}

void TestStore::insert(std::string_view collection, const std::vector<bson::OwnedDocument>& documents) {
  run(bson::make_document([&](bson::Builder& command) {
    command.add("insert", collection).add("documents", bson::array([&](bson::Builder& list) {
                                            for (const bson::OwnedDocument& document : documents)
                                              list.push(document.view());
                                          }));
  }));
}

void TestStore::insert(std::string_view collection, std::string_view documents) {
  run(fmt::format("{{'insert': '{}', 'documents': [{}]}}", collection, documents));
}

std::vector<bson::OwnedDocument> TestStore::fetch(bson::View command) {
  std::vector<bson::OwnedDocument> documents;
  for (bson::OwnedDocument reply = run(command);;) {
    const bson::View cursor = reply["cursor"].as_document();
    for (const bson::Element& item : cursor.front().value.as_document())
      documents.emplace_back(item.value.as_document());
    if (cursor["id"].as_integer() == 0) return documents;
    reply = run(fmt::format("{{'getMore': {}}}", cursor["id"].as_integer()));
  }
}

std::string TestStore::list(std::string_view command) {
  std::string text;
  for (const bson::OwnedDocument& document : fetch(json(command))) text += (text.empty() ? "" : " ") + show(document);
  return text;
}

std::string TestStore::contents(std::string_view collection) {
  return list(fmt::format("{{'find': '{}'}}", collection));
}

bson::OwnedDocument job_options(std::string_view map, std::string_view reduce, std::string_view options) {
  const bson::OwnedDocument functions =
      bson::make_document([&](bson::Builder& out) { out.add("map", map).add("reduce", reduce); });
  return with(with(functions, json("{'out': {'inline': 1}, 'verbose': true}")), json(options));
}

bson::OwnedDocument job(std::string_view map, std::string_view reduce, std::string_view options) {
  return with(json("{'mapReduce': 'input'}"), job_options(map, reduce, options));
}

std::vector<bson::OwnedDocument> job_variants() {
  std::vector<bson::OwnedDocument> variants;
  for (const char* engine : {"auto", "duktape"}) {
    for (const int threads : {1, 4}) {
      for (const double megabytes : {256.0, 0.002}) {
        variants.push_back(
            json(fmt::format("{{'engine': '{}', 'threads': {}, 'memoryLimitMB': {}}}", engine, threads, megabytes)));
      }
    }
  }
  return variants;
}

bson::OwnedDocument with(bson::View command, bson::View more) {
  return bson::make_document([&](bson::Builder& out) {
    for (const bson::Element& field : command) {
      if (!more[field.name]) out.add(field);
    }
    out.add_all(more);
  });
}

std::uint64_t rounds(std::uint64_t usual) { return usual * factor_from("DOCFOLD_TEST_ROUNDS"); }

std::uint64_t stride() { return factor_from("DOCFOLD_TEST_STRIDE"); }

}  // namespace docfold::testing
