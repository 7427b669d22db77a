//! `tests/samples/0001_start.sql`, a dump of a format 1 database, is migrated and read back.

use pactroom::app::config::Config;
use pactroom::store::matters::Found;
use pactroom::store::{self, Store};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::e2e::hardening::rig::{Rig, settings_with};
use crate::e2e::hardening::{column, connect};
use crate::support::chat::*;

const TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table'
                      ORDER BY name = 'sqlite_sequence', rowid";
const OTHER_KINDS: &str = "\
    [rooms.x-promo]\nkind = 'court'\nteam = 1011\nowners = { lead = [2001], creator = [2002] }\n\
    [rooms.y-finance]\nkind = 'close'\nteam = 1012\nreviewers = [2001]\npreparers = [2003]\n";

fn settings() -> (tempfile::TempDir, Config) {
    settings_with(&format!("{ROOM}\n{OTHER_KINDS}"))
}

async fn count(db: &mut SqliteConnection, table: &str) -> usize {
    column(db, &format!("SELECT '' FROM {table}")).await.len()
}

#[tokio::test]
async fn format_1_dump_is_migrated_and_continues() {
    let sql = include_str!("../../samples/0001_start.sql");
    let (_dir, config) = settings();
    let mut old = connect(&config.state.database()).await;
    sqlx::raw_sql(AssertSqlSafe(format!("BEGIN; {sql} COMMIT"))).execute(&mut old).await.unwrap();
    let mut counts = Vec::new();
    for table in column(&mut old, TABLES).await {
        let rows = count(&mut old, &table).await;
        assert!(rows > 0, "the sample has nothing in {table}");
        counts.push((table, rows));
    }
    old.close().await.unwrap();

    let migrated = Store::open(&config.state.database()).await.unwrap();
    let db = &mut *migrated.lock().await;
    for (table, rows) in counts {
        assert!(count(db, &table).await >= rows, "{table} lost rows");
    }
    assert_eq!(store::upkeep::damage(db).await.unwrap(), [""; 0]);
    assert_eq!(count(db, "pragma_foreign_key_check").await, 0);
    let derived = "SELECT id || job FROM jobs UNION ALL SELECT id || ' ' || version FROM matters";
    let before = column(db, derived).await;

    let mut rig = Rig::open(&config).await;
    let after = column(db, derived).await;
    assert!(before.iter().all(|one| after.contains(one)), "a row or job was made again");
    let (sealer, room) = (rig.host.services.sealer.clone(), rig.host.engine.rooms().remove(0).name);
    for (room, id) in store::matters::ids(db).await.unwrap() {
        let found = store::matters::load::<serde_json::Value>(db, &sealer, &room, &id).await;
        assert!(matches!(found.unwrap(), Found::Sound { .. }), "{id} fails its seal");
    }
    let mut remarks = 0;
    for (room, _) in store::rooms::all(db).await.unwrap() {
        assert!(store::rooms::papers(db, &sealer, &room, ("", "~")).await.unwrap().is_ok());
        remarks += store::inbox::remarks(db, &room).await.unwrap().len();
    }
    assert_eq!(remarks, count(db, "remarks").await);
    let t1 = pactroom::kernel::ids::MatterId("T1".into());
    assert_eq!(store::jobs::usage(db, &room, &t1).await.unwrap()[0].role, "planner");
    assert!(!store::outbox::posted(db, TEAM, "board/0").await.unwrap().is_empty());
    rig.wire.until(|channel| channel.posts.iter().any(|post| post.contains("T3"))).await;

    // The sample has no repository, so no job is let run.
    let confirm = format!("/pact confirm T2 v1 {}", rig.field("T2", "hash").await);
    let sign = format!("/court sign H1 v1 {}", rig.field("H1", "hash").await);
    for (who, line, answer) in [
        (LEAD, "/pact history T1", "Lena accepted commit"),
        (LEAD, "/pact brief T1", "Visitors are greeted by name"),
        (LEAD, "/pact agreements", "Visitors are greeted by name"),
        (OPERATIONS, &confirm, "T2"),
        (LEAD, "/pact cancel T3", "Cancelled"),
        (LEAD, "/pact start Another", "T4"),
        (CLIENT, &sign, "signed"),
        (LEAD, "/close status EX-003", "Invoice 7"),
        (LEAD, "/close history EX-003", "Omar"),
    ] {
        rig.host.services.outbox.flushed().await;
        rig.wire.0.send_modify(|channel| channel.posts.clear());
        rig.say(who, line).await;
        rig.host.services.outbox.flushed().await;
        let said = rig.wire.0.borrow().posts.join("\n");
        assert!(said.contains(answer), "{line}: {said}");
    }
    assert_eq!(rig.field("T2", "phase").await, "building");
    assert_eq!(rig.field("H1", "phase").await, "signed");
}
