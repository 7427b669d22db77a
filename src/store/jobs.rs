//! Jobs that are still to be done, and every attempt at one.

use std::ops::Range;

use jiff::Timestamp;

use super::{Db, Result, readable, time, to_json};
use crate::kernel::ids::{MatterId, RoomName, UserId};
use crate::kernel::kind::{Data, Order};
use crate::kernel::usage::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId(i64);

/// An attempt's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AttemptId(pub i64);

#[derive(Clone)]
pub struct Pending<J> {
    pub matter: Option<MatterId>,
    pub order: Order<J>,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Done,
    Paused,
    Failed,
    Superseded,
    OverBudget,
}

/// A room's jobs, as far as they can be read.
pub async fn pending<J: Data>(db: &mut Db, room: &RoomName) -> Result<Vec<(JobId, Pending<J>)>> {
    let query = sqlx::query_as("SELECT id, matter, job, not_before FROM jobs WHERE room = ?");
    let rows = query.bind(&room.0).fetch_all(db).await?;
    let read = |(id, matter, job, not_before): (i64, Option<String>, Vec<u8>, Option<i64>)| {
        let job = readable(format_args!("job {id} of `{room}`"), &job)?;
        let order = Order { job, not_before: not_before.map(time) };
        Some((JobId(id), Pending { matter: matter.map(MatterId), order }))
    };
    Ok(rows.into_iter().filter_map(read).collect())
}

/// All of a room's jobs, each with its matter.
pub async fn ids(db: &mut Db, room: &RoomName) -> Result<Vec<(JobId, Option<MatterId>)>> {
    let query = sqlx::query_as("SELECT id, matter FROM jobs WHERE room = ?");
    let rows: Vec<(i64, Option<String>)> = query.bind(&room.0).fetch_all(db).await?;
    Ok(rows.into_iter().map(|(id, matter)| (JobId(id), matter.map(MatterId))).collect())
}

pub async fn add<J: Data>(db: &mut Db, room: &RoomName, job: &Pending<J>) -> Result<JobId> {
    let added = sqlx::query("INSERT INTO jobs (room, matter, job, not_before) VALUES (?, ?, ?, ?)")
        .bind(&room.0)
        .bind(job.matter.as_ref().map(|matter| &matter.0))
        .bind(to_json(&job.order.job)?)
        .bind(job.order.not_before.map(|at| at.as_millisecond()))
        .execute(db)
        .await?;
    Ok(JobId(added.last_insert_rowid()))
}

pub async fn reschedule(db: &mut Db, job: JobId, not_before: Option<Timestamp>) -> Result<()> {
    let update = sqlx::query("UPDATE jobs SET not_before = ? WHERE id = ?");
    update.bind(not_before.map(|at| at.as_millisecond())).bind(job.0).execute(db).await?;
    Ok(())
}

pub async fn remove(db: &mut Db, job: JobId) -> Result<()> {
    sqlx::query("DELETE FROM jobs WHERE id = ?").bind(job.0).execute(db).await?;
    Ok(())
}

pub async fn attempt(db: &mut Db, job: JobId, now: Timestamp) -> Result<AttemptId> {
    let query = "INSERT INTO attempts (room, matter, job, started)
                 SELECT room, matter, job, ? FROM jobs WHERE id = ? RETURNING id";
    let query = sqlx::query_scalar(query).bind(now.as_millisecond()).bind(job.0);
    Ok(AttemptId(query.fetch_one(db).await?))
}

/// Whether the job's last attempt was cut off by a stop or a crash.
pub async fn was_interrupted(db: &mut Db, job: JobId) -> Result<bool> {
    let query = "SELECT ended IS NULL FROM jobs JOIN attempts USING (room, job)
                 WHERE jobs.id = ? AND attempts.matter IS jobs.matter
                 ORDER BY attempts.id DESC LIMIT 1";
    Ok(sqlx::query_scalar(query).bind(job.0).fetch_optional(db).await? == Some(true))
}

pub async fn end(
    db: &mut Db,
    attempt: AttemptId,
    now: Timestamp,
    ending: Ending,
    usage: &[Usage],
) -> Result<()> {
    sqlx::query(
        "UPDATE attempts SET ended = ?, result = ? ->> '$', usage = ?, tokens = ? WHERE id = ?",
    )
    .bind(now.as_millisecond())
    .bind(to_json(&ending)?)
    .bind(to_json(&usage)?)
    .bind(usage.iter().map(Usage::tokens).sum::<u64>().cast_signed())
    .bind(attempt.0)
    .execute(db)
    .await?;
    Ok(())
}

/// Notes that a matter was stopped for its budget, which starts its count afresh.
pub async fn stopped_for_budget(db: &mut Db, job: JobId, now: Timestamp) -> Result<()> {
    let attempt = attempt(db, job, now).await?;
    end(db, attempt, now, Ending::OverBudget, &[]).await
}

pub async fn tokens_against_budget(db: &mut Db, room: &RoomName, matter: &MatterId) -> Result<u64> {
    let query = "SELECT coalesce(sum(tokens), 0) FROM attempts WHERE room = ?1 AND matter = ?2
                 AND id > (SELECT coalesce(max(id), 0) FROM attempts
                           WHERE room = ?1 AND matter = ?2 AND result = 'over_budget')";
    Ok(sqlx::query_scalar(query).bind(&room.0).bind(&matter.0).fetch_one(db).await?)
}

pub async fn tokens_within(db: &mut Db, span: Range<Timestamp>) -> Result<u64> {
    let query = "SELECT coalesce(sum(tokens), 0) FROM attempts WHERE ended >= ? AND ended < ?";
    let query = sqlx::query_scalar(query).bind(span.start.as_millisecond());
    Ok(query.bind(span.end.as_millisecond()).fetch_one(db).await?)
}

/// Every agent's turn on a matter, oldest first.
pub async fn usage(db: &mut Db, room: &RoomName, matter: &MatterId) -> Result<Vec<Usage>> {
    let query =
        sqlx::query_scalar("SELECT usage FROM attempts WHERE room = ? AND matter = ? ORDER BY id");
    let attempts: Vec<Vec<u8>> = query.bind(&room.0).bind(&matter.0).fetch_all(db).await?;
    let usage = attempts.iter().filter_map(|json| readable::<Vec<_>>("an attempt's usage", json));
    Ok(usage.flatten().collect())
}

pub async fn note_model_command(db: &mut Db, person: UserId, now: Timestamp) -> Result<()> {
    let query = "DELETE FROM model_commands WHERE person = ?1 AND at < ?2 - 3600000;
                 INSERT INTO model_commands VALUES (?1, ?2)";
    sqlx::query(query).bind(person.0.cast_signed()).bind(now.as_millisecond()).execute(db).await?;
    Ok(())
}

/// Commands dated after `now`, by a clock that has since been set back, do not count.
pub async fn nth_latest_model_command(
    db: &mut Db,
    person: UserId,
    nth: u32,
    now: Timestamp,
) -> Result<Option<Timestamp>> {
    let query = "SELECT at FROM model_commands WHERE person = ? AND at <= ?
                 ORDER BY at DESC LIMIT 1 OFFSET ?";
    let query = sqlx::query_scalar(query).bind(person.0.cast_signed()).bind(now.as_millisecond());
    Ok(query.bind(nth - 1).fetch_optional(db).await?.map(time))
}
