//! Digests that stored data depends on. A change here needs a migration, never a new literal.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pactroom::kernel::digest::Digest;
use pactroom::kernel::ids::CommitId;
use pactroom::kernel::offer::Terms;
use pactroom::rooms::close::case::{self, Case};
use pactroom::rooms::close::controls::Thresholds;
use pactroom::rooms::court::hearing::Hearing;
use pactroom::rooms::delivery::evidence::evidence_key;
use pactroom::rooms::delivery::task::Task;
use pactroom::tools::git::Project;
use pactroom::tools::testing::TestSettings;
use pactroom::work::close::package::{self, Headings};

use super::{extract_state, generator, v1};

const T1_BRIEF: &str = "75bdb296f54ba3559d81e8c3fd14fc61603aef90800faae5ccc440e4efef580a";
const DEFAULT_TEST_SETTINGS: &str =
    "f93bd72811ab5def5a581d4956a38f4154929322d95f96699ed3dc1875bcd19b";
const ROOT_COMMIT: &str = "1e4b9da8ae89afa975071e6d468c314ce9eb8b42";

#[test]
fn released_files_are_unchanged() {
    for (path, expected) in [
        (
            "migrations/0001_start.sql",
            "d9ed732af74727fb8003cca1abd48d0ff079c84cd410c24e28204a284df338e3",
        ),
        (
            "tests/samples/0001_start.sql",
            "2ca2fbeccb3d1ad5ff0cdb7f4cb98c91d3a94d52528dd8352b980bc80a1d4812",
        ),
        (
            "tests/samples/v1.zip",
            "e33ccc27d0472bdb5cd015e6f96b721f2de5ac09dbc2f7bf51698ba29425b913",
        ),
    ] {
        let bytes = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        assert_eq!(Digest::of_bytes(bytes).to_string(), expected, "{path} is released");
    }
}

#[test]
fn evidence_keys_are_stable() {
    let settings = Digest::of(&TestSettings::default());
    assert_eq!(settings.to_string(), DEFAULT_TEST_SETTINGS);
    let every_key = "command = 'make test'\nreport = 'report.xml'\nsetup = 'make'\nchecks = 'lint'\n\
        show = '*.png'\nenv = { CI = '1' }\nread = '/opt'\ntimeout = '90s'";
    let every_key: TestSettings = toml::from_str(every_key).unwrap();
    assert_eq!(
        Digest::of(&every_key).to_string(),
        "709912389daf80265e07152ab2fb88a769560114145faa091f7db8415665dcbd"
    );

    let dir = tempfile::tempdir().unwrap();
    let base = Project::open(dir.path().join("project.git")).unwrap().root();
    assert_eq!(base.0, ROOT_COMMIT);
    let commit = CommitId::from("4cbec9f8e82b2f0a038d037e557e916f630098a2");
    assert_eq!(
        evidence_key(serde_json::from_value(T1_BRIEF.into()).unwrap(), &base, &commit, settings)
            .to_string(),
        "01afbdf758415904b57a2d2ed232ca36634a65f234d45b2acadb3f0a4efbebe9"
    );
}

#[test]
fn row_fingerprints_are_stable() {
    let (rows, thresholds) = (generator::build_package(), Thresholds::default());
    let period = Some("2026-10".parse().unwrap());
    let checked =
        package::check(rows.as_bytes(), &Headings::default(), &thresholds, period).unwrap();
    let records = checked.into_package(Vec::new(), &Default::default()).unwrap().records;
    let actual =
        BTreeMap::from_iter(records.iter().map(|record| (&*record.key, record.facts.fingerprint)));
    for (key, expected) in [
        ("EX-003", "ae5eff561dacf5ec4643ec02d39a0a5852d2ac7ba5e10505330f6e133ee82703"),
        ("EX-008", "557db2da9e7775cd30f57e432840359c52aa9e25adf2796b241e34cbc30a55fe"),
        ("EX-020", "10b705a7df6748a632a3a74a9c29577dabea6f4d5455dcfa4da22a0c9c548ad5"),
        ("EX-021", "ed827e72e71a221ec8973b0e81d8ae608b6ed9ef8acb94ec5731aa85b89b9ac6"),
    ] {
        assert_eq!(actual[key].to_string(), expected, "{key}");
    }
}

#[tokio::test]
async fn signed_terms_encode_to_the_same_digests() {
    let mut chat = extract_state(&v1::get_sample_path());
    let states = chat
        .sql("SELECT state FROM matters WHERE id IN ('EX-003', 'H1001', 'T1') ORDER BY id")
        .await;
    let case: Case = serde_json::from_str(&states[0]).unwrap();
    let hearing: Hearing = serde_json::from_str(&states[1]).unwrap();
    let task: Task = serde_json::from_str(&states[2]).unwrap();
    let actual = [
        Digest::of(&Terms::clone(case.offer.terms())),
        Digest::of(&Terms::clone(hearing.bundle().unwrap().terms())),
        Digest::of(&Terms::clone(task.briefs[0].terms())),
    ];
    let expected = [
        "b802872059ed18e68515a10c846e57e971436b94b1a1ad26e226d5682e69fab6",
        "79231a5f23d4e6d9cd15860717155c4403cdfea9216933e5a6e570c73048ebb4",
        T1_BRIEF,
    ];
    assert_eq!(actual.map(|digest| digest.to_string()), expected);
}

/// `verify` computes a receipt's findings again, and compares their English.
#[tokio::test]
async fn findings_of_all_seven_controls_keep_their_wording() {
    let mut chat = extract_state(&v1::get_sample_path());
    let mut controls = std::collections::BTreeSet::new();
    for state in chat.sql("SELECT state FROM matters WHERE room = 'finance'").await {
        let case: Case = serde_json::from_str(&state).unwrap();
        assert_eq!(case::findings(&case.facts, &case.thresholds), case.findings, "{}", case.id);
        controls.extend(case.controls());
    }
    assert_eq!(controls.len(), 7);
}
