-- The folders that the settings name.
CREATE TABLE folders (path BLOB PRIMARY KEY, identity TEXT NOT NULL);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- new each time that the file is read
    path BLOB NOT NULL UNIQUE,
    folder BLOB NOT NULL,
    title TEXT NOT NULL,
    stamp TEXT NOT NULL,
    caveats TEXT NOT NULL,                -- the reader's warnings
    failure TEXT                          -- what of it is not searched, and why
);
CREATE INDEX files_by_folder ON files (folder);
CREATE INDEX files_unread ON files (id) WHERE failure IS NOT NULL;

-- A passage has one id in these three tables: its file's, followed by its own number.
CREATE TABLE passages (id INTEGER PRIMARY KEY, page INTEGER, text TEXT NOT NULL);
CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB);
CREATE INDEX vectors_missing ON vectors (id) WHERE vector IS NULL;

-- One row: the model that made the vectors.
CREATE TABLE embedding (model TEXT NOT NULL);
INSERT INTO embedding VALUES ('');

-- One row: what read the scans and photos.
CREATE TABLE ocr (name TEXT NOT NULL);
INSERT INTO ocr VALUES ('');
