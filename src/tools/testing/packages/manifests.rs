//! The files that steer an install, and the setup that they imply.

use std::path::Path;

use toml::{Table, Value};

use crate::tools::testing::{Profile, files};

const MANIFESTS: &[&str] = &[
    ".npmrc",
    ".nvmrc",
    ".pnpmfile.cjs",
    ".python-version",
    ".tool-versions",
    ".yarnrc",
    ".yarnrc.yml",
    "Cargo.lock",
    "Cargo.toml",
    "Gemfile",
    "Gemfile.lock",
    "Pipfile",
    "Pipfile.lock",
    "build.gradle",
    "build.gradle.kts",
    "bun.lock",
    "composer.json",
    "composer.lock",
    "go.mod",
    "go.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.json",
    "pip.conf",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "poetry.lock",
    "pom.xml",
    "pyproject.toml",
    "rust-toolchain",
    "rust-toolchain.toml",
    "settings.gradle",
    "settings.gradle.kts",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "uv.lock",
    "uv.toml",
    "yarn.lock",
    ".cargo/config",
    ".cargo/config.toml",
];
/// The requirements files that the default setup installs.
pub const REQUIREMENTS: &[&str] = &[
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "requirements-test.txt",
    "requirements_test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
    "requirements/base.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
    "tests/requirements.txt",
];
/// Names of extras and dependency groups. Only the first that a project has is installed.
const TEST_GROUPS: &[&str] = &["test", "tests", "testing", "dev"];

/// Whether a file, named from the project's root, decides what `setup` installs.
pub fn is_manifest(path: &Path) -> bool {
    let lists_requirements = path.extension().is_some_and(|it| it == "txt" || it == "in")
        && path
            .iter()
            .rev()
            .take(2)
            .map(|part| part.to_string_lossy())
            .any(|part| part.contains("requirements") || part.contains("constraints"));
    lists_requirements || MANIFESTS.iter().any(|name| path.ends_with(name))
}

/// Whether a manifest is one that `setup` writes, and people do not.
pub fn is_lock_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let signs = [".lock", "-lock.", "shrinkwrap", "go.sum"];
    signs.iter().any(|sign| name.contains(sign)) && MANIFESTS.contains(&&*name)
}

/// The commands that install what the project in `dir` declares: none, if it declares nothing.
pub fn default_setup(profile: Profile, dir: &Path) -> Vec<String> {
    match profile {
        Profile::Unittest | Profile::Pytest => pip(profile, dir),
        Profile::Cargo => cargo(dir),
        Profile::Node => npm(dir),
        Profile::Junit => [pip(profile, dir), cargo(dir), npm(dir)].concat(),
    }
}

fn npm(dir: &Path) -> Vec<String> {
    let package: serde_json::Value =
        serde_json::from_str(&files::manifest(dir, "package.json")).unwrap_or_default();
    let lists = |key: &str| package[key].as_object().is_some_and(|list| !list.is_empty());
    let keys = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
    let declares = keys.into_iter().any(lists) || !package["workspaces"].is_null();
    Vec::from_iter(declares.then(|| "npm install --ignore-scripts --no-audit --no-fund".into()))
}

fn cargo(dir: &Path) -> Vec<String> {
    let mut manifests = files::matching(dir, "**/Cargo.toml").into_iter();
    let declares =
        dir.join("Cargo.toml").exists() && manifests.any(|path| needs_crates(&table(dir, path)));
    Vec::from_iter(declares.then(|| "cargo fetch".into()))
}

/// Looks at every depth, since `workspace` and `target` hold lists of dependencies too.
fn needs_crates(manifest: &Table) -> bool {
    let is_remote = |it: &Value| it.get("path").is_none() && it.get("workspace").is_none();
    manifest.iter().any(|(key, value)| match value.as_table() {
        Some(list) if key.ends_with("dependencies") => list.values().any(is_remote),
        inner => inner.is_some_and(needs_crates),
    })
}

fn pip(profile: Profile, dir: &Path) -> Vec<String> {
    let is_entry = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let lists = REQUIREMENTS.iter().filter(|it| files::manifest(dir, it).lines().any(is_entry));
    let lists: Vec<_> = lists.map(|list| format!("-r {list}")).collect();
    let project = python_project(dir);
    let tox = files::manifest(dir, "tox.ini");
    let tox_needs_pytest = tox.split_once("deps").is_some_and(|(_, rest)| rest.contains("pytest"));
    if lists.is_empty() && project.is_empty() && !(profile == Profile::Pytest && tox_needs_pytest) {
        return Vec::new();
    }
    // One at a time, because a list with hashes cannot be mixed with other requirements.
    let quoted = project.iter().filter_map(|word| shlex::try_quote(word).ok());
    let project = quoted.collect::<Vec<_>>().join(" ");
    let pytest = if profile == Profile::Pytest { "pytest" } else { "" };
    let wanted = lists.iter().map(String::as_str).chain([project.as_str(), pytest]);
    let installs =
        wanted.filter(|it| !it.is_empty()).map(|it| format!(".venv/bin/pip install {it}"));
    ["python3 -m venv --clear .venv".to_owned()].into_iter().chain(installs).collect()
}

/// pip's arguments for what `pyproject.toml` or setuptools' files declare.
fn python_project(dir: &Path) -> Vec<String> {
    let pyproject = Value::Table(table(dir, "pyproject.toml"));
    let at = |keys: &[&str]| keys.iter().try_fold(&pyproject, |value, key| value.get(key));
    let for_tests =
        |keys: &[&str]| TEST_GROUPS.iter().find_map(|&name| Some((name, at(keys)?.get(name)?)));
    let extra = for_tests(&["project", "optional-dependencies"]);
    let mut own = strings(at(&["project", "dependencies"]));
    own.extend(strings(extra.map(|(_, list)| list)));

    let mut group = Vec::new();
    if let Some((_, list)) = for_tests(&["dependency-groups"]) {
        let included = list.as_array().into_iter().flatten();
        let included = included.filter_map(|entry| entry.get("include-group")?.as_str());
        group.extend(included.flat_map(|name| strings(at(&["dependency-groups", name]))));
        group.extend(strings(Some(list)));
    }

    let setuptools = files::manifest(dir, "setup.py") + &files::manifest(dir, "setup.cfg");
    let poetry = at(&["tool", "poetry", "dependencies"]).and_then(Value::as_table);
    let declared_elsewhere = setuptools.contains("install_requires")
        || poetry.is_some_and(|list| list.keys().any(|name| name != "python"));
    let is_package = at(&["build-system"]).is_some() || dir.join("setup.py").exists();
    if is_package && (declared_elsewhere || !own.is_empty() || !group.is_empty()) {
        own = vec!["-e".into(), extra.map_or(".".into(), |(name, _)| format!(".[{name}]"))];
    }
    [own, group].concat()
}

fn table(dir: &Path, path: impl AsRef<Path>) -> Table {
    files::manifest(dir, path).parse().unwrap_or_default()
}

fn strings(list: Option<&Value>) -> Vec<String> {
    let entries = list.and_then(Value::as_array).into_iter().flatten();
    entries.filter_map(Value::as_str).map(str::to_owned).collect()
}
