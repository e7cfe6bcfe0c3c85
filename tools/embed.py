#!/usr/bin/env python3
"""Write a C++ file that defines a string_view over some text files: embed.py NAMESPACE::NAME OUTPUT INPUT..."""
import sys
from pathlib import Path


def main() -> None:
    qualified_name, output, *inputs = sys.argv[1:]
    namespace, name = qualified_name.rsplit("::", 1)
    text = "".join(Path(path).read_text(encoding="utf-8") for path in inputs)
    Path(output).write_text(
        f"#include <string_view>\nnamespace {namespace} {{\n"
        f'extern const std::string_view {name} = R"embedded({text})embedded";\n}}\n',
        encoding="utf-8")


if __name__ == "__main__":
    main()
