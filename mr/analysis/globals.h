#pragma once

#include <map>
#include <memory>
#include <string>

#include "lib/base/function_ref.h"
#include "lib/bson/value.h"
#include "lib/js/syntax/tree.h"

namespace docfold::mr {

/// The globals that a job is given.
class Globals {
 public:
  /// Replaces any of the same name.
  void set(std::string_view name, bson::ValueView value);

  /// Missing if there is none of this name.
  bson::ValueView find(std::string_view name) const;
  const std::map<std::string, bson::OwnedValue, std::less<>>& all() const { return values_; }

  /// The parsed function of a code value within the global `name`. Throws Error if it does not parse.
  const js::Tree& function(bson::ValueView code, std::string_view name);

 private:
  std::map<std::string, bson::OwnedValue, std::less<>> values_;
  std::map<const char*, std::unique_ptr<js::Tree>> functions_;
};

inline bool is_code(bson::ValueView value) { return value.is(bson::Type::Code) || value.is(bson::Type::CodeWithScope); }

/// Calls `visit` with each code value in `value`, at any depth.
void for_each_code(bson::ValueView value, FunctionRef<void(bson::ValueView)> visit);

/// Parses one of a job's functions. A failure is an Error that names it.
std::unique_ptr<js::Tree> parse_job_function(std::string_view name, std::string_view source);

}  // namespace docfold::mr
