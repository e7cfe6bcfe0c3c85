#include "shell/shell.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <thread>

#include "api/commands/commands.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/js/syntax/parse.h"
#include "shell/interrupts.h"
#include "shell/natives.h"
#include "storage/columns/column_upkeep.h"

namespace docfold::shell {
namespace {

using bson::Type;
using js::BsonArguments;

constexpr std::size_t heap_limit = std::size_t{4} << 30;

std::string read_script(const std::string& path) { return read_file(File(path, O_RDONLY), js::max_source_size); }

/// How many columns the text takes on a terminal.
Type display_width(BsonArguments in, Buffer& out) {
  const std::string_view text = text_argument("a width", in[0]);
  int columns = 0;
  for (std::size_t at = 0; at < text.size();)
    columns += std::abs(wcwidth(static_cast<wchar_t>(take_code_point(text, at))));
  return bson::write(out, columns);
}

Type describe_terminal(BsonArguments /*in*/, Buffer& out) {
  winsize size{};
  const int columns = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  return bson::write(out, bson::document([&](bson::Builder& facts) {
                       facts.add("columns", columns).add("colour", wants_colour(STDOUT_FILENO));
                     }));
}

Interrupt already_fired() {
  std::stop_source source;
  source.request_stop();
  return Interrupt(source.get_token());
}

}  // namespace

Shell::Shell(const std::string& folder, bool read_only, std::string_view database)
    : opened_({.folder = folder, .defer_sync = true, .read_only = read_only}),
      context_{.instance = opened_.instance(),
               .print = [this](std::string_view line) { print(line); },
               .progress = [this](const mr::WorkProgress& progress) { progress_.show(progress); },
               .owner = opened_.owner()},
      heap_({.memory_limit = heap_limit, .print = context_.print}) {
  storage::check_database_name(database);
  define_natives();
  heap_.set_global("__docfold_database", bson::make_value(database).get());
  heap_.set_global("__docfold_version", bson::make_value(DOCFOLD_VERSION).get());
  heap_.run_precompiled(library);
}

void Shell::define_natives() {
  define_value_natives(heap_);
  define_file_natives(heap_, context_, [this](const std::string& line) { warn(line); });
  heap_.define("__docfold_width", display_width);
  heap_.define("__docfold_terminal", describe_terminal);
  heap_.define("__docfold_run", [this](BsonArguments in, Buffer& reply) {
    if (!in[1].is(Type::Document)) fail(ErrorCode::BadValue, "a command must be an object");
    context_.interrupt.check();
    api::run_command(context_, text_argument("a database", in[0]), in[1].as_document(), reply);
    progress_.clear();
    context_.interrupt
        .check();  // a command that Ctrl-C stopped must stop the script too, though it only returns a reply
    return Type::Document;
  });
  heap_.define("__docfold_serve", [this](BsonArguments /*in*/, Buffer& out) {
    if (context_.owner != nullptr) fail(ErrorCode::IllegalOperation, "another process serves this store already");
    return bson::write(out, context_.instance.server(log_line).listen_as_store());
  });
  heap_.define("__docfold_clear_progress", [this](BsonArguments /*in*/, Buffer& /*out*/) {
    progress_.clear();
    return Type::Undefined;
  });
  heap_.define("__docfold_warn", [this](BsonArguments in, Buffer& /*out*/) {
    warn(text_argument("a warning", in[0]));
    return Type::Undefined;
  });
  heap_.define("load", [this](BsonArguments in, Buffer& out) {
    if (in[1].is(Type::String)) fail(ErrorCode::BadValue, "load takes one file");
    const std::string path(text_argument("load", in[0]));
    heap_.run(read_script(path), path);
    return bson::write(out, true);
  });
  heap_.define("sleep", [this](BsonArguments in, Buffer& /*out*/) {
    if (!in[0].is_number()) fail(ErrorCode::BadValue, "sleep needs a number of milliseconds");
    using Milliseconds = std::chrono::duration<double, std::milli>;
    constexpr Milliseconds between_checks(20);
    for (Milliseconds left(in[0].to_double()); left.count() > 0; left -= between_checks) {
      context_.interrupt.check();
      std::this_thread::sleep_for(std::min(left, between_checks));
    }
    return Type::Undefined;
  });
  // A script could catch the exception, so from here on it is also interrupted, and can neither write nor print.
  heap_.define("quit", [this](BsonArguments in, Buffer& /*out*/) -> Type {
    exit_status_ = static_cast<int>(in[0].exact_integer().value_or(0));
    heap_.set_interrupt(context_.interrupt = already_fired());
    fail(ErrorCode::Interrupted, "quit");
  });
}

void Shell::print(std::string_view line) {
  if (exit_status_) return;
  context_.store().sync();
  progress_.clear();
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

void Shell::warn(std::string_view line) {
  progress_.clear();
  fmt::print(stderr, "docfold: {}\n", line);
}

void Shell::run(std::string source, const std::string& name, bool echo) {
  if (exit_status_) return;
  heap_.set_interrupt(context_.interrupt = next_interrupt());
  try {
    heap_.run(std::move(source), name, echo ? "__docfold_echo" : "__docfold_finish");
  } catch (const Error&) {
    if (!exit_status_) throw;
  }
}

void Shell::run_file(const std::string& path) {
  if (!exit_status_) run(read_script(path), path);
}

bson::OwnedValue Shell::call(std::string_view function, bson::ValueView argument) {
  Buffer result;
  heap_.set_interrupt(context_.interrupt = Interrupt().within(std::chrono::seconds(2)));
  heap_.call(function, {&argument, 1}, result);
  return bson::OwnedValue(std::move(result));
}

bool wants_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0');
}

Shell::~Shell() { context_.store().column_upkeep().let_interrupt_finish(context_.interrupt); }

void Shell::finish() {
  context_.store().sync();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_with_errno("cannot write the output");
}

std::string describe_error(const std::exception& error) {
  const auto* from_script = dynamic_cast<const js::ScriptError*>(&error);
  const std::optional<js::Location> location = from_script != nullptr ? from_script->location() : std::nullopt;
  if (!location) return error.what();
  return fmt::format("{}:{}:{}: {}", from_script->script(), location->line, location->column, error.what());
}

}  // namespace docfold::shell
