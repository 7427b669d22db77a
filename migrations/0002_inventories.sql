-- An HMAC of which matters and papers a room has, and in which versions. SQL cannot compute it,
-- so a room from format 1 gets its row when it next opens.
CREATE TABLE inventories (
    room TEXT PRIMARY KEY REFERENCES rooms,
    seal TEXT NOT NULL
) STRICT;

-- Whether the remark is a message in a channel's history, and not a slash command or a form.
ALTER TABLE remarks ADD COLUMN is_message INTEGER NOT NULL DEFAULT 0;
UPDATE remarks SET is_message = 1 WHERE id NOT IN (SELECT id FROM inbox);

-- Whether the command was applied, and not refused.
ALTER TABLE inbox ADD COLUMN was_applied INTEGER NOT NULL DEFAULT 0;
