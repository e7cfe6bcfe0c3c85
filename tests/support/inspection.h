#pragma once

#include "tests/support/testing.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
}  // namespace rocksdb

namespace docfold::testing {

/// Every collection's name, indexes and documents, in brief.
std::string summary(TestStore& store);

/// Stops the test if `docfold check` would find a fault.
void require_sound(TestStore& store);

/// Goes behind a closed store's back. `action` also gets the catalog's column family.
void with_rocksdb(const std::string& folder, FunctionRef<void(rocksdb::DB&, rocksdb::ColumnFamilyHandle*)> action,
                  bool read_only = false);

/// Stops the test if a closed store has a staged file, or a key outside the ranges that its catalog names.
void require_no_leftovers(const std::string& folder);

/// Documents of about 100 bytes that do not compress: `{_id, n: _id % 7, tags, text}`.
std::vector<bson::OwnedDocument> sample_documents(int first_id, int count, std::size_t text_size = 60);

/// Imports them into "input", as the program does.
void import_documents(TestStore& store, const std::vector<bson::OwnedDocument>& documents, bool drop);

}  // namespace docfold::testing
