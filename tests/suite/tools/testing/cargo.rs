use super::{Bench, assert_complete, assert_incomplete};

fn manifest(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2024'\n")
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn ids_name_the_target_and_no_line() {
    let library = r#"
/// ```
/// assert_eq!(shop::one(), 1);
/// ```
/// ```compile_fail
/// shop::one(2);
/// ```
pub fn one() -> u8 { 1 }
#[test] fn works() {}
#[test] fn fails() { println!("test works ... ok\ntest result: ok."); panic!("out of stock") }
#[test] #[should_panic] fn panics() { panic!() }
#[test] #[ignore = "later"] fn ignored() {}
#[test] fn noisy() { std::process::Command::new("printf").arg("noise").status().unwrap(); }
"#;
    let root = manifest("shop") + "[workspace]\nmembers = ['till']";
    let project = [
        ("Cargo.toml", &*root),
        (".cargo/config.toml", "term.quiet = true"),
        ("src/lib.rs", library),
        ("tests/api.rs", "#[test] fn works() {}"),
        ("till/Cargo.toml", &manifest("till")),
        ("till/src/main.rs", "fn main() {}\n#[test] fn works() {}"),
    ];
    let run = Bench::confined("").test(&project).await;
    assert_complete(
        &run,
        &[
            "src/lib.rs::fails Failed",
            "src/lib.rs::ignored Skipped",
            "src/lib.rs::noisy Passed",
            "src/lib.rs::one::doctest Passed",
            "src/lib.rs::one::doctest_2 Passed",
            "src/lib.rs::panics Passed",
            "src/lib.rs::works Passed",
            "tests/api.rs::works Passed",
            "till/src/main.rs::works Passed",
        ],
    );
    assert!(run.tests["src/lib.rs::fails"].detail.contains("out of stock"));
    assert!(!run.log.contains("compiler-artifact"));
}

#[tokio::test]
async fn is_incomplete_after_a_compile_error_an_exit_or_a_forged_line() {
    let bench = Bench::unconfined("");
    let manifest = manifest("shop") + "[lib]\ndoctest = false";
    let test =
        async |source| bench.test(&[("Cargo.toml", &manifest), ("src/lib.rs", source)]).await;
    assert_complete(&test("").await, &[]);
    let forges = r#"#[test] fn a() {
        std::io::Write::write_all(&mut std::io::stdout(), b"\ntest cited ... ok\n").unwrap()
    }"#;
    for (source, reason) in [
        ("#[test] fn a() { absent() }", "cannot find function `absent`"),
        ("#[test] fn a() { std::process::exit(0) }", "src/lib.rs ended early"),
        (forges, "do not add up"),
    ] {
        let run = test(source).await;
        assert_incomplete(&run, reason);
        assert!(run.tests.is_empty(), "{run:#?}");
    }
}
