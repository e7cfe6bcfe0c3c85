#pragma once

#include "api/context.h"
#include "api/files/file_list.h"
#include "lib/js/runtime/heap.h"

/// The native functions that shell/js calls, other than to run a command.
namespace docfold::shell {

/// Throws Error, naming the function, unless it was given a string.
std::string_view text_argument(std::string_view function, bson::ValueView given);

/// Importing and exporting. They are no commands, since a server must not read or write files for its clients.
/// Borrows the context.
void define_file_natives(js::Heap& heap, const api::Context& context, const api::Notice& notice);

/// mongosh's types, and its EJSON.
void define_value_natives(js::Heap& heap);

/// JavaScript has only doubles. This makes the whole ones integers, and `undefined` null, as mongosh writes them.
bson::Type write_narrowed(Buffer& out, bson::ValueView value);

}  // namespace docfold::shell
