use std::process::Command;

use insta::assert_snapshot;
use pactroom::demo::month_end::PACKAGE;
use pactroom::rooms::close::controls::{Control, Figures, Thresholds};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{HEADER, each, results, run, with_amounts};

#[test]
fn the_example_gives_a_table_or_json() {
    assert_snapshot!(String::from_utf8(run(PACKAGE, &[]).stdout).unwrap());
    let results = results(PACKAGE, &[]);
    let freight = json!({"record_id": "EX-003", "line": 4, "status": "review",
        "variance": "13200.00", "variance_pct": "13.89", "controls": ["C01", "C05"]});
    assert_eq!(results["rows"][2], freight);
    assert_eq!(results["totals"]["EUR"], json!({"actual": "164370.75", "forecast": "150200.00"}));
    assert_eq!(results["left_out"], 1);
}

#[test]
fn thresholds_compare_the_percentage_after_rounding_half_away_from_zero() {
    for (amounts, percent, controls) in [
        ("10499.49,10000", "4.99", "[]"),
        ("10499.50,10000", "5.00", "[C02,C05]"),
        ("10500,10000", "5.00", "[C02,C05]"),
        ("10501,10000", "5.01", "[C02,C05]"),
        ("10999,10000", "9.99", "[C02,C05]"),
        ("11000,10000", "10.00", "[C02,C05]"),
        ("11000.49,10000", "10.00", "[C02,C05]"),
        ("11000.50,10000", "10.01", "[C01,C05]"),
        ("9500.51,10000", "-4.99", "[]"),
        ("9500.50,10000", "-5.00", "[C02,C05]"),
        ("8999.50,10000", "-10.01", "[C01,C05]"),
        ("-9000,-10000", "10.00", "[C02,C05]"),
        ("-11000.50,-10000", "-10.01", "[C01,C05]"),
        ("9999.99,10000", "0.00", "[]"),
        ("0,0", "0.00", "[]"),
        ("-0.01,0", "null", "[C01,C05]"),
    ] {
        let results = results(with_amounts(&[amounts]), &[]);
        let found = [each(&results, "variance_pct"), each(&results, "controls")];
        assert_eq!(found, [percent, controls], "{amounts}");
    }
}

#[test]
fn each_configured_threshold_holds_below_at_and_above() {
    let table = "warning_pct = 2.5\nreview_pct = 20\ncommentary_pct = 7\nmin_amount = 100";
    let thresholds: Thresholds = toml::from_str(table).unwrap();
    let fired = |actual: &str, forecast: &str| {
        let (actual, forecast) = (actual.parse().ok(), forecast.parse().ok());
        let verdict = thresholds.judge(&Figures { actual, forecast, ..Figures::default() });
        verdict.controls().map(Control::code).collect::<String>()
    };
    let around = |actuals: [&str; 3], forecast| actuals.map(|actual| fired(actual, forecast));
    assert_eq!(around(["10249", "10250", "10251"], "10000"), ["", "C02", "C02"]);
    assert_eq!(around(["10699", "10700", "10701"], "10000"), ["C02", "C02C05", "C02C05"]);
    assert_eq!(around(["11999", "12000", "12001"], "10000"), ["C02C05", "C02C05", "C01C05"]);
    assert_eq!(around(["-99.99", "-100", "-100.01"], "0"), ["", "C01C05", "C01C05"]);
}

#[test]
fn a_bad_row_is_named_once_and_stops_no_other() {
    let rows = [
        "A,2026-10,DE,CC,Rent,1,1,EUR,VALID,",
        "a,2026-10,DE,CC,Rent,1,1,eur,valid,",
        "B,2026-09,DE,CC,Rent,10,10,EUR,OLD,",
        "C,2026-10,DE,CC,Rent,1,1,GBP,VALID,",
        ",,,,,,,,,\r\n",
        ",,DE,CC,Rent,1,1,,,",
        ",2026-10,DE,CC,Rent,n/a,1,EUR,VALID,\"Two\nlines\"",
        "A,2026-09,DE,CC,Rent,1,234.00,1,EUR,OLD,",
        "D,2026-10,DE,CC,Rent,200,100,EUR,VALID,Doubled",
    ];
    let file = format!("{HEADER}\r\n{}", rows.join("\r\n"));
    let results = results(&file, &["--currencies", "eur,PLN"]);
    assert_eq!(each(&results, "controls"), "[C04] [C04] [C03,C06] [C06] [C07] [C07] [C07] [C01]");
    assert_eq!(each(&results, "line"), "2 3 4 5 8 9 11 12");
    assert_eq!(results["totals"]["EUR"]["actual"], "212.00");
    assert_eq!(results["totals_include"], json!({"duplicates": 2, "other_periods": 1}));
    assert_snapshot!(String::from_utf8(run(&file, &["--currencies", "EUR"]).stdout).unwrap());
}

#[test]
fn without_record_ids_a_row_is_known_by_entity_cost_centre_and_account() {
    let file = "Currency;Forecast;Actual;Account;Cost Center;Entity;Period\n\
        EUR;1;1;Rent;A;DE;2026-10\nEUR;1;1;Rent;B;DE;2026-10\nEUR;2;2;RENT;a;de;2026-10";
    let results = results(file, &[]);
    assert_eq!(each(&results, "controls"), "[C04] [] [C04]");
    assert_eq!(results["rows"][1]["record_id"], "DE / B / Rent");
}

/// Actual and forecast: anywhere in range, or within a few ten-thousandths of a threshold.
fn amounts() -> impl Strategy<Value = String> {
    let written = |units: i128| {
        let sign = if units < 0 { "-" } else { "" };
        format!("{sign}{}.{:04}", units.abs() / 10_000, units.abs() % 10_000)
    };
    let any = || prop_oneof![Just(0), -99_999_i128..99_999, -(10_i128.pow(18))..10_i128.pow(18)];
    let edges = proptest::sample::select(vec![-10_005, -4995, 4995, 5000, 10_000, 10_005]);
    let near = (-999_i128..999, edges, -1_i128..=1)
        .prop_map(|(base, edge, off)| (base * (100_000 + edge) + off, base * 100_000));
    let readable = prop_oneof![(any(), any()), near]
        .prop_map(move |(actual, forecast)| format!("{},{}", written(actual), written(forecast)));
    prop_oneof![20 => readable, 1 => "(|n/a|7),(|x)"]
}

fn row() -> impl Strategy<Value = String> {
    let start = "R[0-9]{1,3},(2026-10|2026-10|2026-09|),DE,(CC|CC|CC|),Rent";
    let end = "(EUR|EUR|PLN|USD|),(VALID|VALID|VALID|OLD|),(Why|)";
    (start, amounts(), end).prop_map(|(start, amounts, end)| format!("{start},{amounts},{end}"))
}

proptest! {
    #![proptest_config(Config {
        cases: 8,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    })]

    #[test]
    fn agrees_with_pythons_decimal(rows in proptest::collection::vec(row(), 1..600)) {
        let (text, file) = (format!("{HEADER}\n{}", rows.join("\n")), tempfile::NamedTempFile::new()?);
        std::fs::write(&file, &text)?;
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/peers/controls.py");
        let python = Command::new("python3").arg(script).arg(file.path()).args(["2026-10", "EUR,PLN"]).output()?;
        let expected: Value = serde_json::from_slice(&python.stdout)?;
        let mut found = results(text, &["--period", "2026-10", "--currencies", "EUR,PLN"]);
        for (index, row) in rows.iter().enumerate() {
            found["rows"][index].as_object_mut().unwrap().remove("problem");
            prop_assert_eq!(&found["rows"][index], &expected["rows"][index], "{}", row);
        }
        for field in ["totals", "left_out"] {
            prop_assert_eq!(&found[field], &expected[field]);
        }
    }
}
