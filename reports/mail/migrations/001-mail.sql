-- Who was told what. It cannot be made again from the archive, so it is a file of its own.

CREATE TABLE message (
    id INTEGER PRIMARY KEY,
    user TEXT NOT NULL,
    address TEXT NOT NULL,
    written INTEGER NOT NULL,             -- UTC epoch seconds
    attempted INTEGER,
    state TEXT NOT NULL,                  -- queued, sending, sent, refused, uncertain or dropped
    trouble TEXT,
    core_hours REAL NOT NULL,
    subject TEXT NOT NULL,
    text TEXT,                            -- the bodies are kept only while it is queued
    html TEXT
);
CREATE INDEX message_by_user ON message (user);

CREATE TABLE finding (
    message INTEGER NOT NULL REFERENCES message,
    place INTEGER NOT NULL,               -- from 1, by core-hours
    told INTEGER NOT NULL,                -- 0 if the message had no room for it
    rule TEXT NOT NULL,
    app TEXT NOT NULL,
    core_hours REAL NOT NULL,             -- at stake
    share REAL NOT NULL,                  -- the same, of the user's core-hours in the application
    mpi_fraction REAL NOT NULL,           -- of those core-hours
    newest_run INTEGER NOT NULL,          -- the start of the last run that it rests on
    PRIMARY KEY (message, place)
) WITHOUT ROWID;
