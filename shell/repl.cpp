#include "shell/repl.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/js/standard/unicode.h"
#include "lib/js/syntax/parse.h"
#include "shell/line_reader.h"

namespace docfold::shell {
namespace {

bool is_incomplete(const std::string& source) {
  try {
    js::parse_script(source);
    return false;
  } catch (const js::SyntaxError& error) {
    return error.incomplete();
  }
}

bool matches(const Regex& pattern, std::string_view text) { return is_utf8(text) && pattern.find(text); }

class Repl {
 public:
  explicit Repl(Shell& shell) : shell_(shell), lines_([this](std::string_view line) { return complete(line); }) {}

  int run() {
    bool failed = false;
    for (std::string statement; !shell_.exit_status() && read_statement(statement);) {
      if (js::trim_start(statement).empty()) continue;
      const bool continues = !last_statement_.empty() && matches(leading_dot_, statement);
      last_statement_ = continues ? last_statement_ + "\n" + statement : statement;
      lines_.remember(last_statement_);
      if (!(continues ? continue_last(statement) : execute(statement))) {
        failed = true;
        last_statement_.resize(continues ? last_statement_.size() - statement.size() - 1 : 0);
      }
      shell_.finish();
    }
    return failed && !lines_.is_terminal() ? 1 : 0;
  }

 private:
  /// False at the end of the input.
  bool read_statement(std::string& statement) {
    statement.clear();
    for (std::string line;; statement += '\n') {
      const LineReader::Outcome outcome = lines_.read(statement.empty() ? "> " : "... ", line);
      if (outcome == LineReader::Outcome::Cancelled) {
        statement.clear();
        return true;
      }
      if (outcome == LineReader::Outcome::End) return !statement.empty();
      // A tutorial's own prompts are often pasted with it.
      const std::optional<Regex::Match> prompt =
          is_utf8(line) ? (statement.empty() ? first_prompt_ : next_prompt_).find(line) : std::nullopt;
      statement += line.substr(prompt ? prompt->end() : 0);
      if (statement.empty() || matches(helper_, statement)) return true;
      const std::string_view coming = lines_.pending();
      if (is_incomplete(statement)) {
        if (coming.empty() && statement.ends_with("\n\n") && lines_.is_terminal())
          return true;  // two blank lines give up
      } else if (!continuation_.find(coming.substr(0, ascii_length(coming)))) {
        return true;
      }
    }
  }

  static std::size_t ascii_length(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::find_if(text.substr(0, 1024), [](char byte) { return byte < 0; }) -
                                    text.begin());
  }

  bool execute(const std::string& statement) {
    try {
      if (!matches(helper_, statement)) {
        shell_.run(statement, "(shell)", true);
        return true;
      }
      std::string call = "__docfold_helper(";
      append_quoted(call, statement);
      shell_.run(call + ")", "(shell)", true);
      return true;
    } catch (const Error& error) {
      std::fflush(stdout);
      const bool needs_place = statement.contains('\n') || std::string_view(error.what()).starts_with("SyntaxError");
      fmt::print(stderr, fmt::runtime(wants_colour(STDERR_FILENO) ? "\x1B[31m{}\x1B[0m\n" : "{}\n"),
                 needs_place ? describe_error(error) : error.what());
      return false;
    }
  }

  /// The statement that these lines go on from has run, and must not write twice. So they apply to its value.
  bool continue_last(const std::string& lines) {
    const std::optional<Regex::Match> assigned =
        is_utf8(last_statement_) ? assignment_.find(last_statement_) : std::nullopt;
    if (!assigned) return execute("__docfold_rewound(__docfold_last_value)" + lines);
    const std::string start = last_statement_.substr(0, assigned->end());
    const std::string variable = last_statement_.substr(assigned->begin(1), assigned->end(1) - assigned->begin(1));
    return execute(fmt::format("void (__docfold_continued = __docfold_rewound({}){}\n)", variable,
                               lines.substr(0, lines.find_last_not_of("; \t") + 1))) &&
           execute(start + " __docfold_continued");
  }

  LineReader::Completion complete(std::string_view line) {
    LineReader::Completion completion;
    try {
      const bson::OwnedValue found = shell_.call("__docfold_complete", bson::make_value(line).get());
      completion.typed = found.get().as_document()["typed"].as_string().size();
      for (const bson::Element& word : found.get().as_document()["words"].as_document())
        completion.words.emplace_back(word.value.as_string());
    } catch (const Error&) {
      // A script's getter threw. There is then nothing to offer.
    }
    return completion;
  }

  Shell& shell_;
  LineReader lines_;
  /// Empty if it failed.
  std::string last_statement_;
  const Regex helper_{R"(^\s*((show|use)\s+[^\s=(.][^=(]*|help|it|exit|quit|cls|show|use)[\s;]*$)", ""};
  const Regex leading_dot_{R"(^\s*\??\.[A-Za-z_$])", ""};
  const Regex assignment_{R"(^\s*(?:(?:var|let|const)\s+)?([\w$]+)\s*=(?![=>]))", ""};
  const Regex first_prompt_{R"(^\s*> ?)", ""};
  const Regex next_prompt_{R"(^\.\.\.( |$))", ""};
  const Regex continuation_{R"(^(\s|//[^\r\n]*)*(\.\.\. \s*)?(\??\.[A-Za-z_$]|else\b|catch\b|finally\b))", ""};
};

}  // namespace

int run_repl(Shell& shell, bool greets) {
  const OpenedStore& store = shell.opened();
  store.let_others_attach();
  if (greets) {
    fmt::print(stderr, "docfold {}. Type help for help.\n", DOCFOLD_VERSION);
    if (store.owner() != nullptr) {
      log_line("Attached to the process that serves this store.");
    } else if (store.instance().store.in_memory()) {
      log_line("This store is in memory, and is gone when you exit. Use --dbpath DIR to keep it.");
    }
  }
  return Repl(shell).run();
}

}  // namespace docfold::shell
