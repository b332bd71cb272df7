-- Times are Unix milliseconds, except in recall. Columns marked JSON hold the serde form of the type named.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The newest row of an address is its current conversation.
CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL, -- JSON Address
    place TEXT NOT NULL,   -- JSON Place
    scope TEXT NOT NULL,
    model TEXT
);
CREATE INDEX conversations_by_address ON conversations (address, id);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    address TEXT NOT NULL,
    request TEXT NOT NULL, -- JSON Request
    user INTEGER NOT NULL,
    mode TEXT NOT NULL,    -- JSON Mode
    state TEXT NOT NULL,   -- queued, running, ended, merged or undone
    shared INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    news TEXT,             -- what the conversation has yet to hear of a side turn
    told_in INTEGER,       -- the turn that heard it
    created INTEGER NOT NULL
);
CREATE INDEX turns_open ON turns (address) WHERE state IN ('queued', 'running');
CREATE INDEX turns_by_conversation ON turns (conversation, id);
CREATE INDEX turns_shared ON turns (conversation) WHERE shared;
CREATE INDEX turns_untold ON turns (conversation) WHERE news IS NOT NULL AND told_in IS NULL;
CREATE INDEX turns_by_user ON turns (user, created);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    root INTEGER,
    parent INTEGER,
    call TEXT,             -- the parent's call that started it
    depth INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    status TEXT,           -- JSON Status; null while it runs
    answer TEXT,
    started INTEGER NOT NULL,
    ended INTEGER,
    prompt_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    queue_ms INTEGER NOT NULL DEFAULT 0,
    load_ms INTEGER NOT NULL DEFAULT 0,
    prefill_ms INTEGER NOT NULL DEFAULT 0,
    generation_ms INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_turn ON runs (turn);
CREATE INDEX runs_by_root ON runs (root);
CREATE UNIQUE INDEX runs_by_call ON runs (parent, call) WHERE parent IS NOT NULL;

-- The journal. A step has a conversation while it is part of that conversation's history.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    conversation INTEGER,
    body TEXT NOT NULL,    -- JSON Step
    kind TEXT GENERATED ALWAYS AS (body ->> 'kind') STORED
);
CREATE INDEX steps_by_run ON steps (run, id);
CREATE INDEX steps_by_conversation ON steps (conversation, id) WHERE conversation IS NOT NULL;
CREATE INDEX steps_summaries ON steps (conversation, id) WHERE kind = 'summary';
CREATE INDEX steps_notes ON steps (conversation) WHERE kind = 'notes';

CREATE TABLE approvals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    call TEXT NOT NULL,
    question TEXT NOT NULL, -- JSON Question
    verdict TEXT,           -- JSON Verdict
    UNIQUE (run, call)
);

CREATE TABLE grants (user INTEGER NOT NULL, tool TEXT NOT NULL, PRIMARY KEY (user, tool));
CREATE TABLE members (who TEXT PRIMARY KEY); -- JSON Admitted

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL,
    mail TEXT NOT NULL     -- JSON Mail
);
CREATE INDEX outbox_by_address ON outbox (address, id);

-- Who has been told of a hold-up, so that it is said once.
CREATE TABLE told (address TEXT NOT NULL, user INTEGER NOT NULL, topic TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (address, user, topic));

-- Discord messages that may still change. A row is written before its message is sent.
CREATE TABLE pieces (
    post TEXT NOT NULL,
    channel INTEGER NOT NULL,
    position INTEGER NOT NULL,
    piece TEXT NOT NULL,   -- JSON SentPiece
    PRIMARY KEY (post, channel, position)
);

-- Discord messages that were dealt with, so that catching up passes them over.
CREATE TABLE seen (message INTEGER PRIMARY KEY);

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    next INTEGER NOT NULL,
    entry TEXT NOT NULL    -- JSON Schedule
);
CREATE INDEX schedules_by_next ON schedules (next);

CREATE VIRTUAL TABLE recall USING fts5 (
    text, scope, turn, speaker UNINDEXED, at UNINDEXED, -- `at` is in seconds
    tokenize = 'porter unicode61 remove_diacritics 2'
);
