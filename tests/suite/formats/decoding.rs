//! Decodes every record of a sample into today's types, and checks that nothing is dropped.
//!
//! A renamed `Option` field decodes as `None` without an error, so each record is encoded again
//! and compared with what was stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pactroom::kernel::input::Remark;
use pactroom::kernel::kind::Kind;
use pactroom::kernel::letter::Letter;
use pactroom::kernel::offer::Terms;
use pactroom::kernel::record::{Entry, Row};
use pactroom::kernel::usage::Usage;
use pactroom::rooms::close::package::{Register, Submission};
use pactroom::rooms::close::{Close, case::Dossier};
use pactroom::rooms::court::{Court, board::Bundle, term::OwnTerms};
use pactroom::rooms::delivery::{Delivery, agreement::Agreement, brief::Scope};
use pactroom::store::outbox::Posted;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::SqliteConnection;

use crate::e2e::hardening::{column, connect};

const PHASES: [(&str, &str); 3] = [
    (
        "delivery",
        "accepted awaiting_acceptance awaiting_confirmation awaiting_decision awaiting_permission \
         blocked building cancelled paused planning preparing reviewing testing",
    ),
    (
        "court",
        "awaiting_owner awaiting_signatures awaiting_terms blocked cancelled negotiating paused \
         signed stopped",
    ),
    (
        "close",
        "approved awaiting_decision awaiting_evidence blocked closed investigating mended paused \
         rejected",
    ),
];

/// The variants of `Job`, `Step` and `Errand` that must be pending, and those of `Stage`.
const VARIANTS: &str = "plan baseline build merge test review prepare publish facilitate move_refs \
    receipt draft propose freeze page export investigate batch read summarise answer proposing \
    reviewing asking freezing signing stopped";

struct Decoder {
    db: SqliteConnection,
    /// For each `parent.field`, whether any record has a value there that is not null.
    has_value: BTreeMap<String, bool>,
}

pub async fn assert_sample_is_complete_and_decodes(sample: &Path) {
    let chat = super::extract_state(sample);
    let db = connect(&chat.config().state.database()).await;
    let mut decoder = Decoder { db, has_value: BTreeMap::new() };
    decoder.check_kind::<Delivery>().await;
    decoder.check_kind::<Court>().await;
    decoder.check_kind::<Close>().await;
    let terms = "SELECT terms FROM revisions WHERE terms ->>";
    decoder.check::<Terms<Scope>>(&format!("{terms} 'brief' NOTNULL")).await;
    decoder.check::<Terms<OwnTerms>>(&format!("{terms} 'lines' NOTNULL")).await;
    decoder.check::<Terms<Bundle>>(&format!("{terms} 'board' NOTNULL")).await;
    decoder.check::<Terms<Dossier>>(&format!("{terms} 'facts' NOTNULL")).await;
    let papers = "SELECT body FROM papers WHERE key LIKE";
    decoder.check::<Vec<Agreement>>(&format!("{papers} 'agreements/%'")).await;
    decoder.check::<Register>(&format!("{papers} 'periods/%'")).await;
    decoder.check::<(Submission, String)>(&format!("{papers} 'previews/%'")).await;
    decoder.check::<Entry>("SELECT json_remove(entry, '$.format') FROM ledger").await;
    decoder.check::<Letter>("SELECT letter FROM outbox").await;
    decoder.check::<Vec<Posted>>("SELECT parts FROM posted").await;
    decoder.check::<Remark>("SELECT remark FROM remarks").await;
    decoder.check::<Vec<Usage>>("SELECT usage FROM attempts").await;

    let always_null = decoder.has_value.iter().filter(|(_, has_value)| !**has_value);
    let always_null: Vec<_> = always_null.map(|(field, _)| field).collect();
    // The first is `()`, and the second is untyped detail in the ledger.
    assert_eq!(
        always_null,
        ["closing.verdict", "detail.pull_request"],
        "fields that are null in every record"
    );

    let pending = "SELECT job FROM jobs UNION SELECT state -> '$.run.stage' || '' FROM matters WHERE state -> 'run' NOTNULL";
    let pending = column(&mut decoder.db, pending).await.concat();
    let pending: BTreeSet<_> = pending.split('"').collect();
    let missing =
        Vec::from_iter(VARIANTS.split_whitespace().filter(|name| !pending.contains(name)));
    assert_eq!(missing, [""; 0], "variants that the sample lacks");
}

impl Decoder {
    async fn check_kind<K: Kind>(&mut self) {
        let of_kind = format!("JOIN rooms ON name = room WHERE kind = '{}'", K::NAME);
        self.check::<K::Matter>(&format!("SELECT state FROM matters {of_kind}")).await;
        self.check::<Row<K::Detail>>(&format!("SELECT row FROM matters {of_kind}")).await;
        let jobs = "(SELECT room, job FROM jobs UNION SELECT room, job FROM attempts)";
        self.check::<K::Job>(&format!("SELECT job FROM {jobs} {of_kind}")).await;

        let phases = format!("SELECT DISTINCT row ->> 'phase' FROM matters {of_kind} ORDER BY 1");
        let (_, expected) = PHASES.iter().find(|(kind, _)| *kind == K::NAME).unwrap();
        assert_eq!(column(&mut self.db, &phases).await.join(" "), *expected);
    }

    async fn check<T: Serialize + DeserializeOwned>(&mut self, query: &str) {
        let records = column(&mut self.db, query).await;
        assert!(!records.is_empty(), "no record for {query}");
        for json in records {
            let decoded: T = serde_json::from_str(&json).expect(&json);
            let encoded = serde_json::to_value(decoded).unwrap();
            let type_name = std::any::type_name::<T>().rsplit("::").next().unwrap();
            self.compare(&[type_name], &serde_json::from_str(&json).unwrap(), &encoded);
        }
    }

    /// Asserts that `encoded` has every field of `stored`. It may have more.
    fn compare(&mut self, path: &[&str], stored: &Value, encoded: &Value) {
        match (stored, encoded) {
            (Value::Object(stored), Value::Object(encoded)) => {
                for (name, value) in stored {
                    let field = format!("{}.{name}", path[path.len() - 1]);
                    *self.has_value.entry(field).or_default() |= !value.is_null();
                    let path = [path, &[name]].concat();
                    let other = encoded.get(name).unwrap_or_else(|| panic!("{path:?} is dropped"));
                    self.compare(&path, value, other);
                }
            }
            (Value::Array(stored), Value::Array(encoded)) if stored.len() == encoded.len() => {
                stored.iter().zip(encoded).for_each(|(one, other)| self.compare(path, one, other));
            }
            _ => assert_eq!(stored, encoded, "at {path:?}"),
        }
    }
}
