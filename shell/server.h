#pragma once

#include <functional>
#include <variant>

#include "api/instance.h"

namespace docfold::shell {

/// The path of a Unix socket, or a port of 127.0.0.1, where 0 means any that is free.
using Address = std::variant<std::string, std::uint16_t>;

/// Answers MongoDB's wire protocol until the interrupt fires, and then cancels what is running and waits for it. Calls
/// `listening` with the URI once clients can connect. Throws Error if it cannot listen.
void serve(api::Instance& instance, const Address& address, const Interrupt& interrupt,
           const std::function<void(const std::string& uri)>& listening);

}  // namespace docfold::shell
