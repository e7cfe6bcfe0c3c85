#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "lib/js/syntax/tree.h"
#include "storage/reader.h"

namespace docfold::mr {

/// The globals that a job is given: the database's `system.js`, and over those, `scope`.
class Globals {
 public:
  Globals(const storage::Reader& reader, std::string_view database, std::span<const bson::View> scopes);

  /// Missing if there is none of this name.
  bson::Value find(std::string_view name) const;
  const std::map<std::string, bson::OwnedValue, std::less<>>& all() const { return values_; }

  /// The parsed function of a code value within the global `name`. Throws Error if it does not parse.
  const js::Tree& function(bson::Value code, std::string_view name);

 private:
  std::map<std::string, bson::OwnedValue, std::less<>> values_;
  std::map<const char*, std::unique_ptr<js::Tree>> functions_;
};

/// Calls `visit` with each code value in `value`, at any depth.
void for_each_code(bson::Value value, FunctionRef<void(bson::Value)> visit);

/// Parses one of a job's functions. A failure is an Error that names it.
std::unique_ptr<js::Tree> parse_job_function(std::string_view name, std::string_view source);

/// Rethrows the current Error from a job's function as "map failed on {_id: 3} at line 2, column 13: …".
[[noreturn]] void fail_in_function(std::string_view function, std::string_view subject);
[[noreturn]] void fail_in_map(bson::View document);

}  // namespace docfold::mr
