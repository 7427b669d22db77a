//! Crashes and host failures.

mod clock;
mod crashes;
mod database;
mod discord;
pub mod disk;
pub mod hogs;
pub mod rig;

use std::path::Path;
use std::time::Duration;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection};

use crate::support::office::Office;

pub async fn connect(file: &Path) -> SqliteConnection {
    SqliteConnectOptions::new().filename(file).create_if_missing(true).connect().await.unwrap()
}

/// The first column of a query's rows.
pub async fn column(db: &mut SqliteConnection, query: &str) -> Vec<String> {
    sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(db).await.unwrap()
}

/// Waits until a condition holds in a database that another process writes.
async fn until_sql(db: &mut SqliteConnection, condition: &str) {
    let looking = async {
        while column(db, &format!("SELECT '' WHERE {condition}")).await.is_empty() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(90), looking).await;
    assert!(waited.is_ok(), "waited in vain for {condition}");
}

/// Waits for the bot's reply to a message in the team channel.
pub async fn reply_to(office: &Office, message: u64) -> String {
    let reply = office.discord.find(|world| {
        world.messages(office.team).find(|one| one.reply_to == Some(message)).cloned()
    });
    reply.await.content
}
