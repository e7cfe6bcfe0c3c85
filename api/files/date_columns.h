#pragma once

#include <string>
#include <vector>

#include "api/files/format.h"
#include "lib/base/written_date.h"

namespace docfold::api {

/// The fields that `--dates` names, and what their values have shown of how they are spelt.
class DateColumns {
 public:
  DateColumns(const std::vector<std::string>& names, std::optional<calendar::DayOrder> order);

  /// Learns from a document which of day and month can come first.
  void observe(bson::View document);
  /// Whether more documents have nothing to teach.
  bool is_settled() const;
  /// Throws Error if there were documents, and a field was in none of them.
  void require_all_seen() const;

  /// The document with those fields as dates. Throws Error if one is no date, or could be two. Thread-safe.
  bson::OwnedDocument convert(bson::View document) const;

 private:
  struct DateField {
    std::string name;
    std::vector<calendar::DayOrder> possible_orders;
    bool is_seen = false;
    bool has_date = false;
    bool depends_on_order = false;
  };

  void observe(DateField& field, std::string_view text) const;
  bson::Type write_date(Buffer& out, const DateField& field, bson::ValueView value) const;

  std::vector<DateField> fields_;
  bool order_is_stated_;
  bool has_documents_ = false;
};

/// The same records, converted.
std::shared_ptr<Format> with_dates(std::shared_ptr<Format> format, std::shared_ptr<const DateColumns> dates);

}  // namespace docfold::api
