-- A process of format 1 that is still running would write an index of its own kind. Each of its
-- updates starts by reading this column, so the new name stops it before it writes.
ALTER TABLE @entries RENAME COLUMN long_key TO whole_key;

-- An empty index is right in any version, so a new store needs no rebuild. See versionTerm.
INSERT INTO @postings (term, block, data)
SELECT CAST('#version' AS {bytes}), {index}, CAST('' AS {bytes})
WHERE NOT EXISTS (SELECT 1 FROM @records) AND NOT EXISTS (SELECT 1 FROM @mentions);
