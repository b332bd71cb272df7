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

-- One of the turn's runs or calls has failed, or a call was denied.
ALTER TABLE turns ADD COLUMN has_failed INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET has_failed = 1 WHERE id IN (
    SELECT turn FROM runs WHERE status = '"failed"' OR id IN (
        SELECT run FROM steps WHERE kind = 'finished' AND body ->> 'end' IN ('failed', 'denied')
    )
);
CREATE TRIGGER turn_follows_failed_run AFTER UPDATE OF status ON runs
WHEN new.status = '"failed"' BEGIN
    UPDATE turns SET has_failed = 1 WHERE id = new.turn;
END;
CREATE TRIGGER turn_follows_failed_call AFTER INSERT ON steps
WHEN new.kind = 'finished' AND new.body ->> 'end' IN ('failed', 'denied') BEGIN
    UPDATE turns SET has_failed = 1 WHERE id = (SELECT turn FROM runs WHERE id = new.run);
END;
CREATE INDEX turns_failed ON turns (id) WHERE has_failed OR undelivered IS NOT NULL;
DROP INDEX runs_failed;

-- Why the job that was last due did not begin.
ALTER TABLE schedules ADD COLUMN skipped TEXT;

-- A person's tallies go by their id and a space. Local people share one id and alerts another, so
-- there the name follows.
DROP TRIGGER tally_addition;
CREATE TRIGGER tally_addition INSTEAD OF INSERT ON tally_additions BEGIN
    INSERT INTO tallies
    SELECT split, span, started - started % span,
        iif(split = 'agent', agent,
            user || ' ' || iif(user IN (0, 1), request ->> '$.person.name', '')),
        new.runs AND runs.id = (SELECT min(id) FROM runs WHERE turn = turns.id),
        new.runs, new.failures, new.slips, new.model_ms, new.tokens
    FROM runs JOIN turns ON turns.id = turn,
        (SELECT 'agent' AS split UNION ALL SELECT 'person'),
        (SELECT 3600000 AS span UNION ALL SELECT 900000)
    WHERE runs.id = new.run
    ON CONFLICT DO UPDATE SET
        turns = turns + excluded.turns,
        runs = runs + excluded.runs,
        failures = failures + excluded.failures,
        slips = slips + excluded.slips,
        model_ms = model_ms + excluded.model_ms,
        tokens = tokens + excluded.tokens;
END;

DELETE FROM tallies;
INSERT INTO tally_additions
SELECT id, 1, status IS '"failed"',
    (SELECT count(*) FROM steps WHERE run = runs.id AND kind = 'correction'),
    load_ms + prefill_ms + generation_ms, prompt_tokens + output_tokens
FROM runs;
