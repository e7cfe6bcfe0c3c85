#!/usr/bin/env python3
"""Runs the named test modules of this folder, and prints a count."""
import sys
import unittest

result = unittest.main(module=None, exit=False).result
failed = len(result.failures) + len(result.errors)
print(f"{max(result.testsRun - failed, 0)} passed, {failed} failed")
sys.exit(failed > 0 or result.testsRun == 0)
