//! The test runners that PactRoom knows.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files;
use super::packages::REQUIREMENTS;

const PYTHON_MANIFESTS: &[&str] = &["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"];
const PYTEST_FILES: &[&str] = &["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"];
const TEST_DIRECTORIES: &[&str] =
    &["test", "tests", "testdata", "spec", "__tests__", "__snapshots__"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Unittest,
    Pytest,
    Cargo,
    Node,
    Junit,
}

impl Profile {
    /// The profile that the files at the top of a project suggest.
    pub fn recognise(dir: &Path) -> Self {
        let has = |name: &str| dir.join(name).symlink_metadata().is_ok();
        let names_pytest = |name| files::manifest(dir, name).contains("pytest");
        let python = || PYTHON_MANIFESTS.iter().chain(REQUIREMENTS).copied();
        if has("Cargo.toml") {
            Self::Cargo
        } else if PYTEST_FILES.iter().copied().any(has) || python().any(names_pytest) {
            Self::Pytest
        } else if has("package.json") && !python().any(has) {
            Self::Node
        } else {
            Self::Unittest
        }
    }

    /// Whether [`Self::recognise`] looks at a file, named from the project's root.
    pub fn is_recognised_by(path: &Path) -> bool {
        let names = [PYTHON_MANIFESTS, REQUIREMENTS, PYTEST_FILES, &["Cargo.toml", "package.json"]];
        names.into_iter().flatten().any(|name| path == Path::new(name))
    }

    /// Whether a test lies in a file of its own, and so can be tried on other code.
    pub fn is_separate(self, id: &str) -> bool {
        let file = Path::new(id.split("::").next().unwrap_or(id));
        self != Self::Cargo || self.is_test_file(file)
    }

    /// Whether a file, named from the project's root, holds only tests or their fixtures.
    pub fn is_test_file(self, path: &Path) -> bool {
        let in_tests = path
            .parent()
            .into_iter()
            .flatten()
            .any(|directory| TEST_DIRECTORIES.iter().any(|known| directory == *known));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        let named_as_test = matches!(stem, "test" | "tests" | "conftest")
            || ["test_", "test-"].iter().any(|start| stem.starts_with(start))
            || ["_test", "-test", ".test", ".spec"].iter().any(|end| stem.ends_with(end));
        let in_own_language = match self {
            Self::Unittest | Self::Pytest => extension == "py",
            Self::Cargo => extension == "rs",
            Self::Node => matches!(extension, "js" | "cjs" | "mjs" | "ts" | "cts" | "mts"),
            Self::Junit => true,
        };
        in_tests || (named_as_test && in_own_language)
    }

    /// Tells the builder where tests go, how to run them and how to name one.
    pub fn how_to_cite(self) -> &'static str {
        match self {
            Self::Unittest => {
                "Write `unittest.TestCase` classes in files named `test_*.py`, under `tests/` or \
                 beside the existing tests, and run them with `python3 -m unittest discover -s \
                 tests` (with `PYTHONPATH=src` if the code is in `src/`). Cite a test as \
                 `tests.test_orders.OrderTests.test_total`."
            }
            Self::Pytest => {
                "Write tests in files named `test_*.py`, under `tests/` or beside the existing \
                 tests, and run them with `python3 -m pytest`. Cite a test as \
                 `tests/test_orders.py::test_total`, which for a parametrised one means all its \
                 cases."
            }
            Self::Cargo => {
                "Write tests under `tests/` where you can, and run them with `cargo test \
                 --workspace`. Cite a test by its target's root file and the name that cargo \
                 prints, as `tests/orders.rs::total` or `src/lib.rs::orders::tests::total`, and a \
                 doctest as `src/orders.rs::Order::total::doctest`."
            }
            Self::Node => {
                "Write `node:test` tests in files named `*.test.js`, under `test/` or beside the \
                 existing tests, each with a name of its own, and run them with `node --test`. \
                 Cite a test by file, suites and name, as `test/orders.test.js > Order > adds up`."
            }
            Self::Junit => {
                "Write tests like the project's existing ones, each with a name of its own, and \
                 run them with the project's test command. Cite a test as `classname::name`, with \
                 both as the JUnit report gives them."
            }
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}
