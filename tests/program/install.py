"""The manual's C++ and C, built outside the checkout against what we install and package."""
import re
import shutil
from pathlib import Path

from harness import BUILD, ROOT, ProgramTest

REPORT = "2026-01  food          16.50\n2026-01  travel        32.00\n2026-02  food           4.50\n"


class Install(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(ROOT / "docs/examples/expenses", self.folder / "app")

    def use(self, root: Path) -> Path:
        """Points the build tools at the files under `root`, and returns the folder of the libraries."""
        libraries = next(root.rglob("libdocfold.so")).parent
        prefix = next(root.rglob("include")).parent
        description = libraries / "pkgconfig/docfold.pc"
        description.write_text(re.sub("^prefix=.*", f"prefix={prefix}", description.read_text()))
        self.environment |= {"PKG_CONFIG_PATH": str(description.parent), "CMAKE_PREFIX_PATH": str(prefix),
                             "LD_LIBRARY_PATH": str(libraries)}
        return libraries

    def compile(self, compiler: str, source: str) -> None:
        self.output("bash", "-c", f"{compiler} -Wall -Wextra -Werror {source} $(pkg-config --cflags --libs docfold)")

    def check_app(self, program: str) -> None:
        for expense in ("2026-01-05 food 1200", "2026-01-09 travel 3200", "2026-01-30 food 450", "2026-02-01 food 450"):
            self.output(program, "books", "add", *expense.split())
            self.output(program, "books", "report")
        self.assertEqual(self.output(program, "books", "report"), REPORT)
        shutil.rmtree(self.folder / "books")

    def check_both_build_systems(self, cmake_target: str) -> None:
        self.compile("c++ -std=c++23", "app/expenses.cpp")
        self.check_app("./a.out")
        lists = self.folder / "app/CMakeLists.txt"
        lists.write_text(lists.read_text().replace("docfold::docfold", cmake_target))
        self.output("cmake", "-S", "app", "-B", "built", "-G", "Ninja")
        self.output("cmake", "--build", "built")
        self.check_app("built/expenses")

    def test_from_a_clone(self) -> None:
        self.output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", self.folder / "root")
        libraries = self.use(self.folder / "root")
        self.check_both_build_systems("docfold::static")

        for library, table in (("libdocfold.so", "--dynamic"), ("libdocfold.a", "--extern-only")):
            names = self.output("nm", table, "--defined-only", "--demangle", libraries / library)
            self.assertIn("docfold::Database::open", names)
            self.assertIsNone(re.search(r" (duk_|_*bid|rocksdb::|docfold::(storage|bson|js|mr)::)", names))

        guide = (ROOT / "docs/embedding.md").read_text()
        blocks = re.findall(r"^```(cpp|c)\n(.*?)^```\n\n```text\n(.*?)^```", guide, re.MULTILINE | re.DOTALL)
        self.assertEqual({language for language, _, _ in blocks}, {"c", "cpp"})
        for language, source, printed in blocks:
            (self.folder / f"example.{language}").write_text(source)
            self.compile("cc -std=c23" if language == "c" else "c++ -std=c++23", f"example.{language}")
            self.assertEqual(self.output("./a.out"), printed)
        for compiler, header in (("c++ -std=c++20 -x c++", "docfold.h"), ("cc -std=c99 -x c", "c.h")):
            (self.folder / "older").write_text(f"#include <docfold/{header}>\nint main(void) {{ return 0; }}\n")
            self.compile(compiler, "older")

    def test_from_the_package(self) -> None:
        self.output("dpkg-deb", "--extract", self.output(ROOT / "packaging/deb.sh", BUILD).strip(), "root")
        self.use(self.folder / "root")
        self.assertEqual(self.output("root/usr/bin/docfold", "--eval", "6 * 7"), "42\n")
        self.check_both_build_systems("docfold::docfold")

    def test_as_a_meson_subproject(self) -> None:
        """Only the app is compiled: the rest would repeat the whole build."""
        (self.folder / "app/subprojects").mkdir()
        (self.folder / "app/subprojects/docfold").symlink_to(ROOT)
        self.output("meson", "setup", "--force-fallback-for=docfold", "built", "app")
        self.output("ninja", "-C", "built", "expenses.p/expenses.cpp.o")
