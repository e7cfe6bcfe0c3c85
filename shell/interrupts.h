#pragma once

#include "lib/base/interrupt.h"

/// Ctrl-C. The first one cancels the current work, and a second ends the process.
namespace docfold::shell {

/// Call it before any other thread starts.
/// With `and_termination`, SIGTERM does the same.
void catch_interrupts(bool and_termination);

/// An interrupt that fires at the next Ctrl-C.
Interrupt next_interrupt();

}  // namespace docfold::shell
