#include "lib/js/syntax/parse.h"

#include <fmt/format.h>

#include "lib/base/text.h"
#include "lib/js/syntax/desugar.h"
#include "lib/js/syntax/parser.h"
#include "lib/js/syntax/resolve.h"

namespace docfold::js {
namespace {

std::unique_ptr<Tree> parse(std::string source, Node* (Parser::*read)()) {
  auto tree = std::make_unique<Tree>(std::move(source));
  if (tree->source().size() > max_source_size) {
    tree->reject(0, fmt::format("source text is over the limit of {} MiB", max_source_size >> 20));
  }
  if (!is_utf8(tree->source())) tree->reject(0, "source text is not UTF-8");
  Parser parser(*tree);
  tree->script = (parser.*read)();
  return tree;
}

std::unique_ptr<Tree> to_core(std::unique_ptr<Tree> tree) {
  desugar(*tree);
  resolve(*tree);
  return tree;
}

}  // namespace

std::unique_ptr<Tree> parse_script(std::string source) { return to_core(parse(std::move(source), &Parser::script)); }

std::unique_ptr<Tree> parse_literal(std::string source) { return parse(std::move(source), &Parser::lone_expression); }

std::unique_ptr<Tree> parse_function(std::string source) {
  return to_core(parse(std::move(source), &Parser::lone_function));
}

}  // namespace docfold::js
