-- No table changes. The JSON in the columns gains variants and fields, which an older binary must
-- not meet, and the new format number makes it refuse the file.

-- A subagent that stopped early was told from other results only by the mark in its text.
UPDATE steps SET body = json_set(body, '$.end', 'partial')
WHERE kind = 'finished' AND body ->> 'end' = 'worked'
    AND substr(body ->> 'text', 1, 10) = '[Partial: ';
