#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace docfold::api {

/// The layout of a date in a typed header, such as `2006-01-02`, `dd/MM/yyyy` or `DD-MON-YYYY`.
class DateLayout {
 public:
  enum class Dialect { Go, Microsoft, Oracle };

  DateLayout(Dialect dialect, std::string_view layout);

  /// Milliseconds since 1970. A time with no zone is UTC. Thread-safe.
  std::optional<std::int64_t> parse(std::string_view text) const;

 private:
  /// For cctz, whose formats are those of strptime.
  std::string format_;
  /// Whether only a name such as "EST" gives the zone.
  bool has_named_zone_ = false;
};

}  // namespace docfold::api
