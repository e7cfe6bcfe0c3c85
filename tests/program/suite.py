#!/usr/bin/env python3
"""Runs the named test modules of this folder, and prints a count. If a test could not run, the whole is skipped."""
import sys
import unittest

SKIPPED = 77  # as Meson reads it

result = unittest.main(module=None, exit=False).result
for test, reason in result.skipped:
    print(f"SKIP {test.id()}: {reason}")
failed = len(result.failures) + len(result.errors)
skipped = len(result.skipped)
print(f"{max(result.testsRun - failed - skipped, 0)} passed, {failed} failed, {skipped} skipped")
if failed > 0 or result.testsRun == 0:
    sys.exit(1)
sys.exit(SKIPPED if skipped > 0 else 0)
