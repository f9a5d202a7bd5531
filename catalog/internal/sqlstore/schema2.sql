-- A process of format 1 that is still running would write an index of its own kind. Each of its
-- updates starts by reading this column, so the new name stops it before it writes.
ALTER TABLE @entries RENAME COLUMN long_key TO whole_key;

-- One row: the version of the terms in postings and labels. An empty index is right in any version.
CREATE TABLE @index_version (version bigint NOT NULL);
INSERT INTO @index_version
SELECT CASE WHEN EXISTS (SELECT 1 FROM @records) OR EXISTS (SELECT 1 FROM @mentions) THEN 1 ELSE {index} END;
