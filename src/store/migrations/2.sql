-- The JSON in the columns gains variants and fields, which an older binary must
-- not meet, and the new format number makes it refuse the file.

-- A subagent that stopped early was told from other results only by the mark in its text.
UPDATE steps SET body = json_set(body, '$.end', 'partial')
WHERE kind = 'finished' AND body ->> 'end' = 'worked'
    AND substr(body ->> 'text', 1, 10) = '[Partial: ';

-- A turn that answers several messages keeps each one apart, since each can be edited or deleted.
ALTER TABLE turns ADD COLUMN message INTEGER;  -- the one that made this row
ALTER TABLE turns ADD COLUMN own_request TEXT; -- JSON Request, as it was before others were merged in
ALTER TABLE turns ADD COLUMN part_of INTEGER;  -- the turn that it was merged into, or may join
ALTER TABLE turns ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0; -- its message is
ALTER TABLE turns ADD COLUMN halt TEXT;        -- JSON Halt
-- An open turn may be several messages that can no longer be told apart, so it finishes as it is.
UPDATE turns SET message = request ->> 'message'
WHERE state = 'ended' AND json_array_length(request, '$.chain') = 0;
CREATE INDEX turns_by_message ON turns (message) WHERE message IS NOT NULL;
CREATE INDEX turns_by_whole ON turns (part_of) WHERE part_of IS NOT NULL;

-- Each request to a model. A warm-up has no run.
CREATE TABLE model_requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER REFERENCES runs ON DELETE CASCADE,
    agent TEXT,
    previous INTEGER,      -- the one before it to the same model and host
    host TEXT NOT NULL,
    model TEXT NOT NULL,
    window_tokens INTEGER NOT NULL,
    sent INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    cached_tokens INTEGER,
    stopped INTEGER NOT NULL,
    failure TEXT,
    overlap TEXT,          -- JSON Overlap
    prompt_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    queue_ms INTEGER NOT NULL,
    load_ms INTEGER NOT NULL,
    prefill_ms INTEGER NOT NULL,
    generation_ms INTEGER NOT NULL
);
CREATE INDEX model_requests_by_run ON model_requests (run);
CREATE INDEX model_requests_by_agent ON model_requests (agent);
CREATE INDEX model_requests_by_model ON model_requests (host, model) WHERE failure IS NULL;

-- What the latest of those requests were sent.
CREATE TABLE prompts (
    request INTEGER PRIMARY KEY REFERENCES model_requests ON DELETE CASCADE,
    conversation INTEGER,
    body TEXT NOT NULL     -- JSON SentPrompt
);
CREATE INDEX prompts_by_conversation ON prompts (conversation);

-- A prompt repeats its conversation's history, so what is erased there must not live on in one.
CREATE TRIGGER prompts_follow_deleted_steps AFTER DELETE ON steps BEGIN
    DELETE FROM prompts WHERE conversation = old.conversation;
END;
CREATE TRIGGER prompts_follow_changed_steps AFTER UPDATE OF body ON steps BEGIN
    DELETE FROM prompts WHERE conversation = old.conversation;
END;

CREATE TABLE console_passes (hash TEXT PRIMARY KEY, kind TEXT NOT NULL, expires INTEGER NOT NULL);

CREATE INDEX runs_failed ON runs (turn) WHERE status = '"failed"';
CREATE INDEX approvals_open ON approvals (id) WHERE verdict IS NULL;

ALTER TABLE schedules ADD COLUMN last_due INTEGER;
CREATE INDEX job_turns_by_name ON turns (user, request ->> '$.person.name')
WHERE request ->> '$.limits.scheduled' AND json_array_length(request, '$.chain') = 0;
CREATE INDEX job_turns_by_text ON turns (user, address, substr(request ->> 'text', 1, 80))
WHERE request ->> '$.limits.scheduled' AND json_array_length(request, '$.chain') = 0;

-- Sums of the runs that began in an hour and in a quarter of one, by agent and by person.
CREATE TABLE tallies (
    split TEXT NOT NULL,   -- agent or person
    span INTEGER NOT NULL, -- in milliseconds
    start INTEGER NOT NULL,
    name TEXT NOT NULL,
    turns INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    slips INTEGER NOT NULL,
    model_ms INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (split, span, start, name)
) WITHOUT ROWID;

-- A row that is inserted here is added to each of its run's tallies.
CREATE VIEW tally_additions (run, runs, failures, slips, model_ms, tokens) AS
SELECT 0, 0, 0, 0, 0, 0 WHERE false;
CREATE TRIGGER tally_addition INSTEAD OF INSERT ON tally_additions BEGIN
    INSERT INTO tallies
    SELECT split, span, started - started % span,
        iif(split = 'agent', agent, request ->> '$.person.name'),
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

INSERT INTO tally_additions
SELECT id, 1, status IS '"failed"',
    (SELECT count(*) FROM steps WHERE run = runs.id AND kind = 'correction'),
    load_ms + prefill_ms + generation_ms, prompt_tokens + output_tokens
FROM runs;

CREATE TRIGGER tally_run AFTER INSERT ON runs BEGIN
    INSERT INTO tally_additions VALUES (new.id, 1, 0, 0, 0, 0);
END;
CREATE TRIGGER tally_failure AFTER UPDATE OF status ON runs WHEN new.status = '"failed"' BEGIN
    INSERT INTO tally_additions VALUES (new.id, 0, 1, 0, 0, 0);
END;
CREATE TRIGGER tally_slip AFTER INSERT ON steps WHEN new.kind = 'correction' BEGIN
    INSERT INTO tally_additions VALUES (new.run, 0, 0, 1, 0, 0);
END;
CREATE TRIGGER tally_cost AFTER UPDATE OF prompt_tokens ON runs BEGIN
    INSERT INTO tally_additions VALUES (
        new.id, 0, 0, 0,
        new.load_ms + new.prefill_ms + new.generation_ms
            - old.load_ms - old.prefill_ms - old.generation_ms,
        new.prompt_tokens + new.output_tokens - old.prompt_tokens - old.output_tokens
    );
END;

-- In recall, each letter of a script without spaces now stands between zero-width spaces. A text
-- is halved until each piece is one such letter or has none, which is quick even for a long one.
WITH unspaced (pattern) AS MATERIALIZED (
    SELECT '*[' || char(
        0x0E00, 45, 0x0EFF, 0x1000, 45, 0x109F, 0x1780, 45, 0x17FF, 0x3005, 45, 0x3007,
        0x3040, 45, 0x30FF, 0x3400, 45, 0x9FFF, 0xAC00, 45, 0xD7AF, 0xF900, 45, 0xFAFF,
        0xFF66, 45, 0xFF9F, 0x20000, 45, 0x323AF
    ) || ']*'
)
UPDATE recall SET text = (
    WITH RECURSIVE pieces (start, piece) AS (
        SELECT 0, recall.text
        UNION ALL
        SELECT start, substr(piece, 1, length(piece) / 2) FROM pieces, unspaced
        WHERE length(piece) > 1 AND piece GLOB pattern
        UNION ALL
        SELECT start + length(piece) / 2, substr(piece, length(piece) / 2 + 1) FROM pieces, unspaced
        WHERE length(piece) > 1 AND piece GLOB pattern
    )
    SELECT group_concat(
        iif(piece GLOB pattern, char(0x200B) || piece || char(0x200B), piece), '' ORDER BY start
    )
    FROM pieces, unspaced WHERE length(piece) = 1 OR piece NOT GLOB pattern
)
WHERE text GLOB (SELECT pattern FROM unspaced);
-- Each recent `/schedules run`, which counts against a member's turns.
CREATE TABLE firings_by_hand (user INTEGER NOT NULL, at INTEGER NOT NULL);
