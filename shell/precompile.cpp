// A step of the build: precompile OUTPUT.cpp INPUT.js... Compiling the shell's library would slow every start.
#include <fcntl.h>
#include <fmt/format.h>

#include "lib/base/file.h"
#include "lib/js/runtime/heap.h"
#include "lib/js/syntax/parse.h"

int main(int count, char** words) try {
  using namespace docfold;
  std::string source;
  for (int input = 2; input < count; ++input) source += read_file(File(words[input], O_RDONLY), js::max_source_size);
  const std::string bytecode = js::Heap({}).precompile(source);
  std::string literal;
  for (const char byte : bytecode) literal += fmt::format("\\{:o}", static_cast<std::uint8_t>(byte));
  File(words[1], O_WRONLY | O_CREAT | O_TRUNC)
      .write(fmt::format("#include <string_view>\n"
                         "namespace docfold::shell {{ extern const std::string_view library(\"{}\", {}); }}\n",
                         literal, bytecode.size()));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "precompile: %s\n", error.what());
  return 1;
}
