"""Runs the scenarios inside the guest: those whose name contains a word of the file "selection", or all."""
import importlib
import os
import sys
import termios
import traceback
import unittest
from pathlib import Path

import machine

HERE = Path(__file__).parent


def name_of(test):
    return test.id().replace(".Scenarios.test_", ".")


class Report(unittest.TestResult):
    passed = failed = 0

    def startTest(self, test):
        machine.notes.clear()

    def show(self, verdict, test):
        print(verdict, name_of(test))
        for note in machine.notes:
            print("      ", note)

    def addSuccess(self, test):
        self.passed += 1
        self.show("ok  ", test)

    def addFailure(self, test, err):
        self.failed += 1
        self.show("FAIL", test)
        frames = [frame for frame in traceback.extract_tb(err[2]) if Path(frame.filename).parent == HERE]
        print(*traceback.format_list(frames), *traceback.format_exception_only(err[1]), machine.journal(), sep="")

    addError = addFailure


def all_scenarios():
    # The packages come first, while the machine is untouched.
    for path in sorted(HERE.glob("*.py"), key=lambda path: (path.stem != "packages", path)):
        if scenarios := getattr(importlib.import_module(path.stem), "Scenarios", None):
            yield from unittest.defaultTestLoader.loadTestsFromTestCase(scenarios)


def main():
    settings = termios.tcgetattr(sys.stdin)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, settings)

    os.environ["HOME"] = "/root"
    words = (HERE / "selection").read_text().split() or [""]
    tests = {name_of(test): test for test in all_scenarios()}
    report = Report()
    for word in words:
        if not any(word in name for name in tests):
            print(f"FAIL no scenario is named like {word}; there are:", *tests, sep="\n  ")
            report.failed += 1
    if not report.failed:
        unittest.TestSuite(test for name, test in tests.items() if any(w in name for w in words)).run(report)
    print(f"{report.passed} passed, {report.failed} failed")
    termios.tcdrain(sys.stdout)


if __name__ == "__main__":
    main()
