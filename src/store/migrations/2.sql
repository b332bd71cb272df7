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
UPDATE turns SET message = request ->> 'message' WHERE json_array_length(request, '$.chain') = 0;
CREATE INDEX turns_by_message ON turns (message) WHERE message IS NOT NULL;
CREATE INDEX turns_by_whole ON turns (part_of) WHERE part_of IS NOT NULL;
