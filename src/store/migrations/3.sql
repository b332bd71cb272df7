-- The JSON in the columns gains variants and fields, which an older binary must
-- not meet, and the new format number makes it refuse the file.

-- What agents have asked the people whom they work for.
CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    key TEXT NOT NULL,      -- tells it from the run's others, so that it is asked once
    question TEXT NOT NULL, -- JSON OpenQuestion
    resolution TEXT,        -- JSON Resolution
    is_waiting INTEGER NOT NULL DEFAULT 1, -- its turn has not gone on yet
    UNIQUE (run, key)
);
CREATE INDEX questions_waiting ON questions (turn) WHERE is_waiting;

-- A thousand jobs may be due at once, so whoever looks for other open turns must not read them.
ALTER TABLE turns ADD COLUMN is_job INTEGER GENERATED ALWAYS AS (
    request ->> '$.limits.scheduled' AND request ->> 'alert' IS NULL
) VIRTUAL;
CREATE INDEX turns_open_by_kind ON turns (is_job, address) WHERE state IN ('queued', 'running');
CREATE INDEX jobs_open ON turns (address, request ->> '$.person.name', request ->> 'text')
WHERE state IN ('queued', 'running') AND is_job;

-- Why Discord refused a turn's answer, or the reminder that a schedule last posted.
ALTER TABLE turns ADD COLUMN undelivered TEXT;
ALTER TABLE schedules ADD COLUMN undelivered TEXT;

CREATE INDEX outbox_replies ON outbox (address) WHERE mail ->> 'reply_to' IS NOT NULL;

-- Reminders that have fired, and can still be snoozed.
CREATE TABLE firings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    entry TEXT NOT NULL    -- JSON Schedule
);
CREATE INDEX firings_by_time ON firings (at);

-- What owners have taught with `/teach`.
CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    words TEXT NOT NULL,
    agent TEXT,            -- null is chat
    scope TEXT,            -- the only one that sees it, if it was taught in private
    message INTEGER        -- whose deletion takes it along
);
