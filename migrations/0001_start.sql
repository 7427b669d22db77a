-- Times are milliseconds since 1970. Discord's ids fit a signed 64-bit integer.

CREATE TABLE rooms (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    -- The digest of the settings that open matters were last held against.
    settings TEXT NOT NULL
) STRICT;

CREATE TABLE matters (
    room TEXT NOT NULL REFERENCES rooms,
    id TEXT NOT NULL,
    -- How many ledger entries led to this state.
    version INTEGER NOT NULL,
    open INTEGER NOT NULL,
    row TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (room, id)
) STRICT;
CREATE INDEX open_matters ON matters (room) WHERE open;

CREATE TABLE ledger (
    room TEXT NOT NULL,
    matter TEXT NOT NULL,
    seq INTEGER NOT NULL,
    entry TEXT NOT NULL,
    state_hash TEXT NOT NULL,
    hash TEXT NOT NULL,
    seal TEXT NOT NULL,
    PRIMARY KEY (room, matter, seq),
    FOREIGN KEY (room, matter) REFERENCES matters
) STRICT;

CREATE VIEW facts AS
SELECT room, matter, seq, entry ->> 'at' AS at, entry ->> 'kind' AS kind,
       entry ->> '$.act.by.id' AS person, entry ->> '$.act.source' AS source,
       entry ->> '$.detail.revision' AS revision, entry ->> '$.detail.hash' AS hash,
       entry -> 'detail' AS detail
FROM ledger;

CREATE VIEW revisions AS
SELECT room, matter, at, revision, hash, detail ->> 'terms' AS terms
FROM facts WHERE kind = 'revision';

CREATE VIEW confirmations AS
SELECT room, matter, at, revision, hash, detail ->> 'seat' AS seat, person, source
FROM facts WHERE kind = 'confirmation';

CREATE VIEW candidates AS
SELECT room, matter, at, revision, hash, detail ->> 'commit' AS "commit", detail ->> 'base' AS base
FROM facts WHERE kind = 'candidate';

CREATE VIEW reviews AS
SELECT room, matter, at, revision, hash, detail ->> 'commit' AS "commit",
       detail ->> '$.review.verdict' AS verdict, detail -> 'review' AS review
FROM facts WHERE kind = 'review';

-- Documents that belong to a room and to no one matter: counters, the project's head, requests.
CREATE TABLE papers (
    room TEXT NOT NULL REFERENCES rooms,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    seal TEXT NOT NULL,
    PRIMARY KEY (room, key)
) STRICT;

-- Every command that was applied or refused, under its message's or interaction's id.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL REFERENCES rooms,
    person INTEGER NOT NULL,
    at INTEGER NOT NULL,
    line TEXT NOT NULL
) STRICT;

-- For a channel and its threads: nothing up to `first` is ever read, and `latest` has been.
CREATE TABLE cursors (
    channel INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    latest INTEGER NOT NULL
) STRICT;

CREATE TABLE remarks (
    room TEXT NOT NULL REFERENCES rooms,
    id INTEGER NOT NULL,
    remark TEXT NOT NULL,
    PRIMARY KEY (room, id)
) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    room TEXT NOT NULL REFERENCES rooms,
    matter TEXT,
    job TEXT NOT NULL,
    not_before INTEGER
) STRICT;

-- One row per attempt at a job. Its id is the attempt's token.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    room TEXT NOT NULL REFERENCES rooms,
    matter TEXT,
    job TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER,
    result TEXT CHECK (result IN ('done', 'paused', 'failed', 'superseded', 'over_budget')),
    -- Each agent's turn, and how many of their tokens count against budgets.
    usage TEXT NOT NULL DEFAULT '[]',
    tokens INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX attempts_of_matter ON attempts (room, matter);
CREATE INDEX attempts_by_end ON attempts (ended);

-- When each person set an agent to work, within about the last hour.
CREATE TABLE model_commands (person INTEGER NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX model_commands_of_person ON model_commands (person, at);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL REFERENCES rooms,
    created INTEGER NOT NULL,
    letter TEXT NOT NULL,
    -- How many of its parts have been posted.
    sent INTEGER NOT NULL DEFAULT 0,
    -- Why it can never be sent.
    parked TEXT
) STRICT;

-- The messages that show a live card or head one of our threads.
CREATE TABLE posted (
    channel INTEGER NOT NULL,
    key TEXT NOT NULL,
    parts TEXT NOT NULL,
    PRIMARY KEY (channel, key)
) STRICT;

-- Our last post to each place. A post that may have been lost is looked for after it.
CREATE TABLE last_posts (
    place TEXT PRIMARY KEY,
    message INTEGER NOT NULL
) STRICT;

-- The last day's gateway sign-ins, which Discord limits.
CREATE TABLE identifies (at INTEGER NOT NULL) STRICT;
