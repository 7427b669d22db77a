use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pactroom::kernel::digest::Digest;
use pactroom::tools::testing::{Packages, Profile, SetupInputs, TestError};

use super::{Bench, assert_complete, write};

/// Prepares an empty tree under the given key, and counts the cache's misses.
async fn prepare(bench: &Bench, manifests: u8, tree: u8, misses: &AtomicUsize) -> Packages {
    let inputs = SetupInputs { manifests: Digest([manifests; 32]), tree: Digest([tree; 32]) };
    let fill = async |_| std::io::Result::Ok(_ = misses.fetch_add(1, Relaxed));
    bench.runner.prepare(Profile::Unittest, inputs, fill, &bench.leash).await.unwrap()
}

fn text(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap()
}

#[tokio::test]
async fn callers_share_a_setup_until_its_inputs_change() {
    let (bench, misses) = (Bench::unconfined(""), AtomicUsize::new(0));
    tokio::join!(prepare(&bench, 1, 1, &misses), prepare(&bench, 1, 1, &misses));
    prepare(&bench, 1, 2, &misses).await;
    assert_eq!(misses.load(Relaxed), 1);
    prepare(&bench, 2, 1, &misses).await;
    assert_eq!(misses.swap(0, Relaxed), 2);

    let own = Bench::unconfined("setup = 'true'");
    for tree in [1, 1, 2] {
        prepare(&own, 1, tree, &misses).await;
    }
    assert_eq!(misses.load(Relaxed), 2, "the operator's setup may read any file");
}

#[tokio::test]
async fn the_least_recently_used_setup_is_evicted_unless_it_is_held() {
    let (bench, misses) = (Bench::unconfined(""), AtomicUsize::new(0));
    let _held = prepare(&bench, 0, 0, &misses).await;
    for manifests in [1, 2, 3, 4, 5, 6, 7, 8, 1, 9] {
        prepare(&bench, manifests, 0, &misses).await;
    }
    assert_eq!(fs::read_dir(bench.state.path().join("cache")).unwrap().count(), 9);
    misses.store(0, Relaxed);
    for (manifests, expected) in [(0, 0), (1, 0), (2, 1)] {
        prepare(&bench, manifests, 0, &misses).await;
        assert_eq!(misses.load(Relaxed), expected, "after {manifests}");
    }
}

#[tokio::test]
async fn a_failed_setup_gives_its_output_and_caches_nothing() {
    let bench = Bench::unconfined("setup = ['touch half', 'echo no such package >&2; false']");
    let Err(TestError::Setup { output, .. }) = bench.prepare(&[]).await else { panic!() };
    assert_eq!(output, "no such package\n");
    assert_eq!(fs::read_dir(bench.state.path().join("cache")).unwrap().count(), 0);
}

#[tokio::test]
async fn each_job_gets_its_own_copy_at_its_own_path() {
    let setup = r#"mkdir -p lib/deps "$HOME/.store"; echo original > lib/deps/code
        pwd > "$HOME/.store/path"; ln -s "$PWD/lib" link; echo changed > lib/own"#;
    let bench = Bench::unconfined("setup = 'sh setup.sh'");
    let base = [("setup.sh", setup), ("lib/own", "own")];
    let first = bench.job(&base, &[]).await;
    write(&first.workspace, &[("lib/deps/code", "tampered")]);

    let job = bench.job(&base, &[("lib/deps/planted", "")]).await;
    assert_eq!(job.installed.placed, ["lib/deps", "link"].map(Path::new));
    assert_eq!(text(job.workspace.join("lib/deps/code")), "original\n");
    assert_eq!(text(job.workspace.join("lib/own")), "own");
    assert!(!job.workspace.join("lib/deps/planted").exists());
    assert_eq!(job.workspace.join("link").read_link().unwrap(), job.workspace.join("lib"));
    assert_eq!(Path::new(text(job.home.join(".store/path")).trim()), job.workspace);
}

#[tokio::test]
async fn lock_files_are_copied_on_request_and_through_no_link() {
    let bench = Bench::unconfined("setup = 'echo new | tee yarn.lock a/yarn.lock a/deps go.sum'");
    let base = [("yarn.lock", "old"), ("package.json", "{}"), ("a/yarn.lock", "old")];
    let job = bench.job(&base, &[]).await;
    assert_eq!(job.installed.placed, ["go.sum", "a/deps"].map(Path::new));
    assert_eq!(text(job.workspace.join("yarn.lock")), "old");

    let (outside, workspace) = (bench.directory(&[("yarn.lock", "kept")]), bench.directory(&[]));
    symlink(&outside, workspace.join("a")).unwrap();
    symlink(outside.join("yarn.lock"), workspace.join("yarn.lock")).unwrap();
    let packages = bench.prepare(&base).await.unwrap();
    packages.update_lock_files(&workspace, false).unwrap();
    assert!(!workspace.join("go.sum").exists(), "the project does not keep this one");
    packages.update_lock_files(&workspace, true).unwrap();
    assert!(packages.install(&workspace, &job.home).unwrap().placed.is_empty());
    assert_eq!(text(workspace.join("yarn.lock")), "new\n");
    assert_eq!(text(outside.join("yarn.lock")), "kept");
    assert!(!outside.join("deps").exists());
}

#[tokio::test]
async fn only_a_project_that_declares_dependencies_gets_a_default_setup() {
    // With no program on the PATH, any setup fails and names its first command.
    let bench = Bench::unconfined("env.PATH = '/nowhere'");
    for (manifest, command) in [
        (("package.json", r#"{"dependencies": {}}"#), None),
        (("package.json", r#"{"devDependencies": {"a": "1"}}"#), Some("npm install --ignore-s")),
        (("Cargo.toml", "[dependencies]\na.path = 'a'"), None),
        (("Cargo.toml", "[target.'cfg(unix)'.dev-dependencies]\na = '1'"), Some("cargo fetch")),
        (("requirements.txt", "# none yet\n"), None),
        (("tox.ini", "[pytest]"), None),
        (("tox.ini", "[testenv]\ndeps = pytest"), Some("python3 -m venv")),
        (("requirements-dev.txt", "pytest"), Some("python3 -m venv")),
        (("pyproject.toml", "[build-system]\n[project]\ndependencies = []"), None),
        (("pyproject.toml", "[dependency-groups]\ndev = ['a']"), Some("python3 -m venv")),
    ] {
        match (bench.prepare(&[manifest]).await, command) {
            (Ok(_), None) => {}
            (Err(TestError::Setup { command, .. }), Some(start)) if command.starts_with(start) => {}
            (other, _) => panic!("{manifest:?} gave {other:?}"),
        }
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn an_editable_install_tests_the_jobs_files() {
    // This is what `pip install -e` leaves, without the build tools that it would download.
    let setup = r#"python3 -m venv --without-pip .venv
        echo "$PWD/code" > "$(echo .venv/lib/*/site-packages)/shop.pth""#;
    let test = "import shop, unittest
class T(unittest.TestCase):
    def test_it(self): self.assertEqual(shop.PRICE, 2)";
    let base = [("setup.sh", setup), ("code/shop.py", "PRICE = 1"), ("test_a.py", test)];
    let bench = Bench::confined("setup = 'sh setup.sh'");
    let job = bench.job(&base, &[("code/shop.py", "PRICE = 2")]).await;
    assert_complete(&bench.run(&job).await.unwrap(), &["test_a.T.test_it Passed"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_default_npm_setup_installs_but_runs_no_script() {
    let package = r#"{"dependencies": {"one": "file:one"}, "scripts": {"install": "exit 1"}}"#;
    let base = [
        ("package.json", package),
        ("one/package.json", r#"{"name": "one", "version": "1.0.0"}"#),
        ("one/index.js", ""),
        ("a.test.js", "require('node:test')('loads', () => require('one'))"),
    ];
    let bench = Bench::confined(
        "env.npm_config_offline = 'true'\nenv.npm_config_update_notifier = 'false'",
    );
    assert_complete(&bench.test(&base).await, &["a.test.js > loads Passed"]);
}
