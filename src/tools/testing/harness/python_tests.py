"""Runs the working directory's tests with unittest or pytest, and reports them as JSON lines.

Start it with `python3 -I`: the runner must be imported before the project is on the path.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
import traceback
import types
import unittest
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

HERE = Path(__file__).parent
ROOT = Path.cwd()
TEST_DIRECTORIES = {"test", "tests"}
DATA_DIRECTORIES = {"data", "fixtures", "testdata"}
# Each unittest case, by class and id, with the file that it was loaded from.
FIRST_SEEN_IN: dict[tuple[type, str], Path] = {}
# Opened before any test can change directory or replace `open`.
EVENTS = (HERE / "events.jsonl").open("ab", buffering=0)


def emit(event: object) -> None:
    line = json.dumps(event, ensure_ascii=False) + "\n"
    EVENTS.write(line.encode(errors="replace"))


class Verdicts:
    """Gathers what is said of a test's parts. The worst outcome is the test's."""

    def __init__(self) -> None:
        self.said: dict[str, dict[str, list[str]]] = {}

    def add(self, test: str, outcome: str, detail: str = "") -> None:
        self.said.setdefault(test, {}).setdefault(outcome, []).append(detail)

    def close(self, test: str) -> None:
        said = self.said.pop(test, {})
        for outcome in ("failed", "skipped", "passed"):
            if outcome in said:
                detail = "\n".join(said[outcome])
                emit({"ended": {"id": test, "outcome": outcome, "detail": detail}})
                return

    def settle(self, test: str, outcome: str, detail: str) -> None:
        self.add(test, outcome, detail)
        self.close(test)


def put_project_on_path() -> None:
    """Puts the project's own files ahead of any installed copy, also for child processes."""
    wanted = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    dirs = [ROOT, ROOT / "src", *(ROOT / entry for entry in wanted if entry)]
    entries = [str(entry) for entry in dirs if entry.is_dir()]
    sys.path[:0] = entries
    os.environ["PYTHONPATH"] = os.pathsep.join(entries)


def is_package(directory: Path) -> bool:
    return (directory / "__init__.py").is_file()


def find_test_files(directory: Path, in_tests: bool = False) -> Iterator[Path]:
    """Looks in packages, `src` and test directories, with or without `__init__.py`."""
    for path in sorted(directory.iterdir()):
        if path.is_file():
            if path.match("test*.py") or path.match("*_test.py"):
                yield path
        elif path.is_dir() and not path.is_symlink() and "." not in path.name:
            holds_tests = path.name in TEST_DIRECTORIES or (
                in_tests and path.name not in DATA_DIRECTORIES
            )
            if holds_tests or is_package(path) or path == ROOT / "src":
                yield from find_test_files(path, holds_tests)


def import_file(path: Path) -> types.ModuleType:
    parts = path.relative_to(ROOT).with_suffix("").parts
    if parts[0] == "src" and not is_package(ROOT / "src") and parts[1] not in TEST_DIRECTORIES:
        parts = parts[1:]
    elif len(parts) > 1 and not is_package(ROOT / parts[0]) and parts[0] not in sys.modules:
        # An installed package, such as Python's own `test`, would win over a plain directory.
        package = sys.modules[parts[0]] = types.ModuleType(parts[0])
        package.__path__ = [str(ROOT / parts[0])]
    if not is_package(path.parent) and str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = importlib.import_module(".".join(parts))
    if not path.samefile(module.__file__ or ROOT):
        raise ImportError(f"its name is taken by {module.__file__}")
    return module


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases_in(test) if isinstance(test, unittest.TestSuite) else [test]


def load_cases() -> list[unittest.TestCase]:
    cases: list[unittest.TestCase] = []
    for path in find_test_files(ROOT):
        loader = unittest.TestLoader()
        try:
            suite = loader.loadTestsFromModule(import_file(path))
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit):  # noqa: BLE001 - a project's code can raise anything
            loader.errors.append(traceback.format_exc())  # type: ignore[arg-type]
        if loader.errors:
            emit({"broken": f"{path.relative_to(ROOT)} did not load:\n{loader.errors[0]}"})
        else:
            cases.extend(case for case in cases_in(suite) if is_first_sight(case, path))
    return cases


def is_first_sight(case: unittest.TestCase, path: Path) -> bool:
    """A class that a second file imports is still one set of tests."""
    return FIRST_SEEN_IN.setdefault((type(case), case.id()), path) == path


class UnittestResult(unittest.TextTestResult):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.verdicts = Verdicts()
        self.running: str | None = None

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.running = test.id()

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        self.verdicts.close(test.id())
        self.running = None

    def note(self, test: unittest.TestCase, outcome: str, detail: str = "") -> None:
        if self.running or isinstance(test, unittest.TestCase):
            self.verdicts.add(self.running or test.id(), outcome, detail)
            return
        # A shared fixture reports as "setUpClass (module.Class)", and its tests never start.
        fixture, _, scope = test.id().rstrip(")").partition(" (")
        if not fixture.startswith("setUp"):
            emit({"broken": f"{test.id()} failed:\n{detail}"})
            return
        for kind, name in FIRST_SEEN_IN:
            if scope in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                self.verdicts.settle(name, outcome, detail)

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        is_async = inspect.iscoroutinefunction(getattr(test, test._testMethodName))
        if is_async and not isinstance(test, unittest.IsolatedAsyncioTestCase):
            self.note(test, "skipped", "never awaited: use IsolatedAsyncioTestCase")
        self.note(test, "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.note(test, "failed", self.errors[-1][1])

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self.note(test, "failed", self.failures[-1][1])

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err is not None:
            faults = self.failures if issubclass(err[0], test.failureException) else self.errors
            self.note(test, "failed", f"{subtest}\n{faults[-1][1]}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        self.note(test, "skipped", str(reason))

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.note(test, "skipped", "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.note(test, "failed", "passed, but is marked as expected to fail")


def run_unittest() -> int:
    put_project_on_path()
    cases = load_cases()
    for case in cases:
        emit({"found": case.id()})
    result = unittest.TextTestRunner(resultclass=UnittestResult).run(unittest.TestSuite(cases))
    return 0 if result.wasSuccessful() else 1


class PytestPlugin:
    def __init__(self) -> None:
        self.verdicts = Verdicts()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            emit({"broken": f"{report.nodeid} did not load:\n{report.longreprtext}"})

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        for item in items:
            self.verdicts.settle(item.nodeid, "skipped", "deselected")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            emit({"found": item.nodeid})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed:
            self.verdicts.add(report.nodeid, "failed", report.longreprtext)
        elif hasattr(report, "wasxfail"):
            self.verdicts.add(report.nodeid, "skipped", "expected to fail")
        elif report.skipped:
            self.verdicts.add(report.nodeid, "skipped", report.longreprtext)
        elif report.passed and report.when == "call" and not is_subtest:
            self.verdicts.add(report.nodeid, "passed")
        if report.when == "teardown":
            self.verdicts.close(report.nodeid)


def run_pytest() -> int:
    try:
        import pytest
    except ImportError:
        emit({"broken": "pytest is not installed: list it among the project's requirements."})
        return 1
    put_project_on_path()
    options = ["--rootdir=.", "--maxfail=0", "--tb=short", "--continue-on-collection-errors"]
    status = pytest.main([*options, "-o", f"cache_dir={HERE / 'cache'}"], [PytestPlugin()])
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        return 0
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        emit({"broken": "pytest did not load or finish the tests; its output says why."})
    return status


if __name__ == "__main__":
    exit_status = {"unittest": run_unittest, "pytest": run_pytest}[sys.argv.pop()]()
    emit("finished")
    sys.exit(exit_status)
