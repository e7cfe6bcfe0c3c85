#pragma once

#include "lib/query/dates/time_zone.h"

/// The formats of `$dateToString` and `$dateFromString`, such as "%Y-%m-%d".
namespace docfold::query {

enum class FormatUse : bool { Writing, Reading };

/// Throws Error if it has a `%` that no letter for that use follows.
void check_date_format(std::string_view format, FormatUse use);

/// The format has been checked. Throws Error for a year that four digits cannot hold.
std::string write_date(const LocalTime& time, std::string_view format);
/// The format has been checked. Nothing unless the text follows it, and is a whole date that exists.
std::optional<calendar::IsoTime> read_date(std::string_view text, std::string_view format);

}  // namespace docfold::query
