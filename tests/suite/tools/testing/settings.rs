use std::path::Path;

use pactroom::tools::testing::{Profile, TestSettings, is_manifest};
use tempfile::TempDir;

use super::write;

#[test]
fn a_mistake_in_the_settings_is_refused_with_its_fix() {
    for (written, fix) in [
        ("profile = 'jest'", "expected one of `unittest`"),
        ("check = 'make'", "`checks`"),
        ("profile = 'junit'", "needs both `command`"),
        ("command = 'make test'", "needs both `command`"),
        ("profile = 'cargo'\ncommand = 'make'", "the cargo profile has its own command"),
        ("command = 'make'\nreport = '/tmp/out.xml'", "a path from its root"),
        ("show = '../*.png'", "a path from its root"),
        ("show = '[a'", "correct the pattern"),
        ("setup = ''", "`setup = []`"),
        ("setup = 1", "a string or a list"),
        ("timeout = 'soon'", "such as \"10m\""),
        ("timeout = '0s'", "such as \"10m\""),
        ("env.HOME = '/'", "remove it from `env`"),
        ("read = 'tools'", "start the path with"),
    ] {
        let error = toml::from_str::<TestSettings>(written).unwrap_err().to_string();
        assert!(error.contains(fix), "{written}: {error}");
    }
}

#[test]
fn settings_read_back_from_their_own_form() {
    let written = "command = 'make'\nreport = 'out.xml'\nsetup = 'make deps'\ntimeout = '1h 5m'";
    let settings: TestSettings = toml::from_str(written).unwrap();
    assert_eq!(settings.profile, Some(Profile::Junit));
    assert_eq!(settings.setup, Some(vec!["make deps".into()]));
    let stored = serde_json::to_string(&settings).unwrap();
    assert_eq!(serde_json::from_str::<TestSettings>(&stored).unwrap(), settings);
}

#[test]
fn the_profile_is_recognised_from_the_projects_files() {
    let package = ("package.json", "{}");
    for (files, profile) in [
        (&[][..], Profile::Unittest),
        (&[package], Profile::Node),
        (&[package, ("Cargo.toml", "")], Profile::Cargo),
        (&[package, ("pyproject.toml", "")], Profile::Unittest),
        (&[("pyproject.toml", "[tool.pytest.ini_options]")], Profile::Pytest),
        (&[("tests/conftest.py", "")], Profile::Pytest),
    ] {
        let dir = TempDir::new().unwrap();
        write(dir.path(), files);
        assert_eq!(Profile::recognise(dir.path()), profile, "{files:?}");
    }
}

#[test]
fn test_files_and_manifests_are_told_from_code() {
    for (profile, test, code) in [
        (Profile::Unittest, "test_shop.py", "contest.py"),
        (Profile::Pytest, "tests/data/a.csv", "test_plan.md"),
        (Profile::Cargo, "till/tests/api.rs", "src/lib.rs"),
        (Profile::Node, "src/a.test.mjs", "src/latest.js"),
        (Profile::Junit, "shop_test.go", "shop.go"),
    ] {
        assert!(profile.is_test_file(Path::new(test)), "{test}");
        assert!(!profile.is_test_file(Path::new(code)), "{code}");
    }
    for path in ["a/package.json", ".npmrc", "requirements/ci.txt", "a/.cargo/config.toml"] {
        assert!(is_manifest(Path::new(path)), "{path}");
    }
    for path in ["my-package.json", "config.toml", "requirements.md", "notes.txt"] {
        assert!(!is_manifest(Path::new(path)), "{path}");
    }
}
