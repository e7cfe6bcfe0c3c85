#pragma once

#include <span>

/// Each takes the command line from its own name on, and returns the exit status or throws Error.
namespace docfold::shell {

int run_import(std::span<char*> words);
int run_export(std::span<char*> words);
int run_dump(std::span<char*> words);
int run_restore(std::span<char*> words);
int run_backup(std::span<char*> words);
int run_check(std::span<char*> words);
int run_serve(std::span<char*> words);
int run_stream(std::span<char*> words);

}  // namespace docfold::shell
