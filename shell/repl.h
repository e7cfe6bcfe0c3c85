#pragma once

#include "shell/shell.h"

namespace docfold::shell {

/// Reads statements from standard input, runs them and shows their values, until `exit` or the end. Returns the exit
/// status, which is 1 if the input was not a terminal and a statement failed.
int run_repl(Shell& shell, bool greets);

}  // namespace docfold::shell
