"""The check of the source's layout, on small trees that keep and break each rule."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT


class Layout(unittest.TestCase):
    def faults(self, files: dict[str, str]) -> str:
        with tempfile.TemporaryDirectory() as root:
            for name, text in files.items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            done = subprocess.run([ROOT / "tools/check_layout.py", root], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr

    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual("", self.faults({
            "include/docfold/a.h": "class DOCFOLD_API Cursor {};",
            "storage/a.h": '#include <rocksdb/db.h>\n#include "docfold/a.h"\nclass Part {};\nenum class Kind {};',
            "mr/job/a.h": '#include "mr/scan/a.h"\n#include "mr/job/b.h"\nclass Cursor;\nenum class Kind {};',
            "tests/a.cpp": '// class Cursor {}\nauto script = R"(class Cursor {})";\ntemplate <class Cursor> void f();',
        }))

    def test_includes_point_one_way(self) -> None:
        for path, included, fault in [
            ("lib/bson/a.h", '"storage/a.h"', "lib/bson may not use storage"),
            ("include/docfold/a.h", '"lib/base/a.h"', "include/docfold may not use lib/base"),
            ("mr/analysis/a.cpp", '"mr/compiler/a.h"', "mr/analysis may not use mr/compiler"),
            ("mr/view/a.cpp", '"mr/pipeline/a.h"', "mr/view may not use mr/pipeline"),
            ("storage/a.cpp", '"../api/a.h"', "not a path from the root"),
            ("mr/other/a.cpp", "<vector>", "no place among the layers"),
            ("api/a.cpp", "<rocksdb/db.h>", "only for storage and tests"),
            ("api/a.cpp", '"storage/engine.h"', "only for storage and tests"),
            ("lib/js/syntax/a.cpp", "<duktape.h>", "only for lib/js/runtime"),
            ("shell/a.cpp", '"lib/js/runtime/duk.hpp"', "only for lib/js/runtime"),
        ]:
            with self.subTest(path=path, included=included):
                self.assertIn(fault, self.faults({path: f"#include {included}\n"}))

    def test_classes_have_their_own_names(self) -> None:
        for path, text in [
            ("api/b.cpp", "void f() { struct Part {} part; }"),
            ("api/b.cpp", "struct Whole::Part : Base {};"),
            ("api/b.h", "class alignas(64) Part final\n    : public Base {};"),
            ("include/docfold/b.h", "class DOCFOLD_API Part {};"),
        ]:
            with self.subTest(text=text):
                self.assertIn("Part names a class", self.faults({"storage/a.h": "class Part {};", path: text}))
