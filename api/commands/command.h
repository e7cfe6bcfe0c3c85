#pragma once

#include "api/context.h"
#include "lib/bson/options.h"

/// What the files of this folder share. Each holds a family of commands, which only translate: the work is in
/// api/operations.
namespace docfold::api {

struct CommandCall {
  Context context;
  std::string_view database;
  /// The command's first field.
  bson::Element subject;
  /// A command calls `finish` on these before it changes anything.
  bson::Options options;
  bson::Builder& reply;
  bool had_write_error = false;

  /// The collection that the subject names.
  storage::Namespace collection() const;
  /// Accepts the subject, and reads the fields that drivers add to any command.
  void read_common_options();
};

struct Command {
  std::string_view name;
  void (*run)(CommandCall&);
};

std::span<const Command> read_commands();
std::span<const Command> write_commands();
std::span<const Command> catalog_commands();
std::span<const Command> client_commands();
std::span<const Command> load_commands();

}  // namespace docfold::api
