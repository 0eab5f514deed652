"""Runs the scenarios inside the guest: those whose name contains a word of the file "selection", or all."""
import sys
import termios
import traceback
import unittest
from pathlib import Path

import machine

HERE = Path(__file__).parent


class Report(unittest.TestResult):
    passed = failed = 0

    def startTest(self, test):
        machine.notes.clear()

    def show(self, verdict, test):
        print(verdict, test.id().replace(".Scenarios.test_", "."))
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


def main():
    settings = termios.tcgetattr(0)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(0, termios.TCSANOW, settings)

    words = (HERE / "selection").read_text().split() or [""]
    modules = [path.stem for path in sorted(HERE.glob("*.py")) if path != Path(__file__)]
    tests = [test for module in modules if hasattr(__import__(module), "Scenarios")
             for test in unittest.defaultTestLoader.loadTestsFromTestCase(sys.modules[module].Scenarios)]
    names = {test.id().replace(".Scenarios.test_", "."): test for test in tests}
    report = Report()
    for word in words:
        if not any(word in name for name in names):
            print(f"FAIL no scenario is named like {word}; there are:", *names, sep="\n  ")
            report.failed += 1
    if not report.failed:
        unittest.TestSuite(test for name, test in names.items() if any(w in name for w in words)).run(report)
    print(f"{report.passed} passed, {report.failed} failed")
    termios.tcdrain(1)


main()
