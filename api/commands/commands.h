#pragma once

#include "api/context.h"

namespace docfold::api {

/// The one command layer, under the shell and every other client that speaks MongoDB's commands.
/// `command` must be well-formed BSON. Appends the reply, which has `ok: 0`, `errmsg` and `code` if the command failed.
void run_command(const Context& context, std::string_view database, bson::View command, Buffer& reply);

/// Gives the reply, or throws the Error that it stands for.
bson::OwnedDocument run_or_throw(const Context& context, std::string_view database, bson::View command);

/// Appends the reply to a command that failed so.
void append_failure(const Error& error, Buffer& reply);

}  // namespace docfold::api
