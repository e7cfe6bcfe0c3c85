"""The manual's examples. A `js` block is a script, and a `text` block after it is its output. In a `console` block,
each line that starts with `$ ` is a command, and the lines after it are its output. A page's examples share a store."""
import re

from harness import PROGRAM, ROOT, ProgramTest

EXAMPLE = re.compile(r"^```(js|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


class Docs(ProgramTest):
    def test_examples(self) -> None:
        examples = [(page, *found) for page in PAGES for found in EXAMPLE.findall(page.read_text())]
        self.assertGreater(len(examples), 5)
        for page, language, source, printed in examples:
            folder = self.folder / page.stem
            if not folder.exists():
                folder.mkdir()
                (folder / "docs").symlink_to(ROOT / "docs")
                (folder / "build").symlink_to(PROGRAM.parents[1])
            with self.subTest(page=page.name, source=source):
                if language == "js":
                    (folder / "example.js").write_text(source)
                    self.assertEqual(self.output(PROGRAM, "--dbpath", "shop", "example.js", cwd=folder), printed)
                for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", source, re.MULTILINE):
                    self.assertEqual(self.output("bash", "-c", f"({command}) 2>&1", cwd=folder), expected)

    def test_links(self) -> None:
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:)([^)# ]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")
