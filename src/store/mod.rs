//! The SQLite database. Each submodule holds the queries for one group of tables.

pub mod inbox;
pub mod inventory;
pub mod jobs;
pub mod matters;
pub mod outbox;
pub mod rooms;
mod seal;
pub mod upkeep;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Sqlite, Transaction};
use tokio::sync::{Mutex, MutexGuard};

pub use seal::Sealer;

pub type Db = sqlx::SqliteConnection;
pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Sql(#[source] sqlx::Error),
    #[error(
        "the database is damaged: {0}. Move the state directory aside, and run `pactroom restore` \
         with your latest backup"
    )]
    Damaged(#[source] sqlx::Error),
    #[error("the database was written by another version of PactRoom ({0}); run that version")]
    Migration(#[source] MigrateError),
    #[error("a stored record cannot be read: {0}")]
    Json(#[from] serde_json::Error),
}

impl StoreError {
    /// Whether trying again can help: the database is busy or locked, or the disk is full or
    /// failing.
    pub fn is_passing(&self) -> bool {
        use libsqlite3_sys::{SQLITE_BUSY, SQLITE_FULL, SQLITE_IOERR, SQLITE_LOCKED};
        let Self::Sql(error) = self else { return false };
        matches!(code_of(error), Some(SQLITE_BUSY | SQLITE_LOCKED | SQLITE_FULL | SQLITE_IOERR))
    }

    /// Whether starting again would only meet the same fault.
    pub fn needs_the_operator(&self) -> bool {
        matches!(self, Self::Damaged(_) | Self::Migration(_))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use libsqlite3_sys::{SQLITE_CORRUPT, SQLITE_NOTADB};
        match code_of(&error) {
            Some(SQLITE_CORRUPT | SQLITE_NOTADB) => Self::Damaged(error),
            _ => Self::Sql(error),
        }
    }
}

impl From<MigrateError> for StoreError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
            other => Self::Migration(other),
        }
    }
}

/// SQLite's primary result code.
fn code_of(error: &sqlx::Error) -> Option<i32> {
    Some(error.as_database_error()?.code()?.parse::<i32>().ok()? & 0xff)
}

/// The process's one connection.
#[derive(Clone)]
pub struct Store {
    db: Arc<Mutex<Db>>,
    is_ailing: Arc<AtomicBool>,
}

impl Store {
    /// Opens the database for writing, creating or migrating it as needed.
    pub async fn open(file: &Path) -> Result<Self> {
        let options = options(file).create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
        let mut db = options.connect().await?;
        sqlx::migrate!().run(&mut db).await?;
        Ok(Self::over(db))
    }

    /// Opens the database beside a running `serve`.
    pub async fn read_only(file: &Path) -> Result<Self> {
        Ok(Self::over(options(file).read_only(true).connect().await?))
    }

    pub async fn lock(&self) -> MutexGuard<'_, Db> {
        self.db.lock().await
    }

    /// Logs a passing fault once, however many wait for it to pass.
    pub fn note_fault(&self, error: &StoreError) {
        if !self.is_ailing.swap(true, Ordering::Relaxed) {
            tracing::error!("{error}; holding everything until that is mended");
        }
    }

    pub fn note_recovery(&self) {
        if self.is_ailing.swap(false, Ordering::Relaxed) {
            tracing::info!("the database works again");
        }
    }

    fn over(db: Db) -> Self {
        Self { db: Arc::new(db.into()), is_ailing: Arc::default() }
    }
}

pub async fn begin(db: &mut Db) -> Result<Transaction<'_, Sqlite>> {
    Ok(db.begin_with("BEGIN IMMEDIATE").await?)
}

/// A number that changes when another connection commits, and only then.
pub async fn foreign_writes(db: &mut Db) -> Result<i64> {
    Ok(sqlx::query_scalar("PRAGMA data_version").fetch_one(db).await?)
}

fn options(file: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(file)
        .synchronous(SqliteSynchronous::Full)
        .foreign_keys(true)
        // In KiB. The kernel caches the same pages, and gives them up when memory is short.
        .pragma("cache_size", "-512")
        .busy_timeout(Duration::from_secs(5))
        .disable_statement_logging()
}

fn to_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

/// One damaged record must not hide its neighbours. It comes as bytes, since damage need not
/// leave it valid UTF-8.
fn readable<T: DeserializeOwned>(what: impl Display, json: &[u8]) -> Option<T> {
    let read = serde_json::from_slice(json);
    read.inspect_err(|error| tracing::warn!("{what} is damaged in the database: {error}")).ok()
}

fn time(millis: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(millis).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn sqlite_is_durable_and_past_the_wal_reset_bug() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(&dir.path().join("pactroom.db")).await.unwrap();
        let query = "SELECT sqlite_version(), journal_mode, synchronous, foreign_keys \
                     FROM pragma_journal_mode, pragma_synchronous, pragma_foreign_keys";
        let (version, journal, synchronous, foreign_keys): (String, String, i64, bool) =
            sqlx::query_as(query).fetch_one(&mut *store.lock().await).await.unwrap();
        let version: Vec<u32> = version.split('.').map(|part| part.parse().unwrap()).collect();
        assert!(version >= vec![3, 51, 3], "{version:?}");
        assert_eq!((journal.as_str(), synchronous, foreign_keys), ("wal", 2, true));
    }
}
