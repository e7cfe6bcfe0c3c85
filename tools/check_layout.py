#!/usr/bin/env python3
"""Check that includes point one way, and that no two classes share a name: check_layout.py [ROOT]"""
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A file may include from its own folder, and from the rows above it. docs/architecture.md says what each is for.
LAYERS = [
    ["include/docfold"],
    ["lib/base"],
    ["lib/bson"],
    ["lib/locale"],
    ["lib/query"],
    ["lib/columns"],
    ["lib/js"],
    ["storage"],
    ["mr/scan"],
    ["mr/shuffle"],
    ["mr/combine"],
    ["mr/analysis"],
    ["mr/runtime"],
    ["mr/compiler"],
    ["mr/batch"],
    ["mr/job"],
    ["mr/pipeline", "mr/view"],
    ["api"],
    ["shell"],
    ["tests", "bench"],
]
ROW = {folder: number for number, row in enumerate(LAYERS) for folder in row}
TOP_FOLDERS = sorted({folder.split("/")[0] for folder in ROW})

# The only folders that may see a dependency. Our own headers that expose one count as part of it.
CONFINED = {
    re.compile(r"rocksdb/|storage/(engine|rocks)\.h"): ["storage", "tests"],
    re.compile(r"duktape\.|duk_config\.|lib/js/runtime/(duk|interpreter\.h|isolation\.h)"): ["lib/js/runtime"],
    re.compile(r"unicode/|lib/locale/icu/"): ["lib/locale/icu"],
}

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?\*/|R"(\w*)\([\s\S]*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""")
CLASS = re.compile(r"""
    \b(?<!enum\ )(?:class|struct|union)\s+
    (?:(?:DOCFOLD_API|alignas\(\w+\)|\[\[[^]]*\]\])\s+)*
    (?:\w+::)*(\w+)\s*(?:final\s*)?(?:\{|:(?!:))""", re.VERBOSE)

Sources = dict[Path, str]


def read_sources(root: Path) -> Sources:
    paths = (path for folder in TOP_FOLDERS for path in sorted((root / folder).rglob("*")))
    return {path.relative_to(root): path.read_text("utf-8") for path in paths if path.suffix in (".h", ".hpp", ".cpp")}


def layer_of(path: Path) -> str | None:
    return next((folder for folder in ROW if path.is_relative_to(folder)), None)


def include_faults(path: Path, text: str) -> Iterator[str]:
    own = layer_of(path)
    if own is None:
        yield f"{path}: its folder has no place among the layers"
        return
    for quote, name in INCLUDE.findall(text):
        for dependency, folders in CONFINED.items():
            if dependency.match(name) and not any(path.is_relative_to(folder) for folder in folders):
                yield f"{path}: includes {name}, which is only for {' and '.join(folders)}"
        used = layer_of(Path("include", name) if name.startswith("docfold/") else Path(name))
        if used is None and quote == '"':
            yield f"{path}: includes {name}, which is not a path from the root into one of the layers"
        elif used is not None and used != own and ROW[used] >= ROW[own]:
            yield f"{path}: includes {name}, but {own} may not use {used}"


def name_faults(sources: Sources) -> Iterator[str]:
    definitions: defaultdict[str, list[Path]] = defaultdict(list)
    for path, text in sources.items():
        for name in CLASS.findall(COMMENT_OR_LITERAL.sub(" ", text)):
            definitions[name].append(path)
    for name, paths in sorted(definitions.items()):
        if len(paths) > 1:
            yield f"{name} names a class in each of {', '.join(map(str, paths))}"


def main() -> None:
    sources = read_sources(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1])
    faults = [fault for path, text in sources.items() for fault in include_faults(path, text)]
    faults += name_faults(sources)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
