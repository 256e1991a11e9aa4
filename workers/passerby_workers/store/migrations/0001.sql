-- Times are UTC text of one width, so that they sort, and need no formatting on the way out.

CREATE TABLE site (
    id TEXT NOT NULL,
    head INTEGER NOT NULL DEFAULT 0,  -- the last sequence given out, which outlives the events themselves
    last_time REAL NOT NULL DEFAULT 0,  -- site time, which must not run backwards across a restart
    longest_visit_s REAL NOT NULL DEFAULT 0  -- bounds how far back a search by time has to look
);

CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    time TEXT NOT NULL,
    identity INTEGER,
    track TEXT,
    data TEXT
);
CREATE INDEX events_by_identity ON events (identity) WHERE identity IS NOT NULL;
CREATE INDEX events_by_track ON events (track) WHERE track IS NOT NULL;

-- One row per track, or per part of a track that was cut between two people.
CREATE TABLE visits (
    start TEXT NOT NULL,
    track TEXT NOT NULL,
    camera TEXT NOT NULL,
    end TEXT,
    identity INTEGER,
    link INTEGER,  -- the sequence of the event that gave the identity
    duration_s REAL AS (round((julianday(end) - julianday(start)) * 86400, 3)) STORED,
    PRIMARY KEY (start, track)
) WITHOUT ROWID;
CREATE INDEX visits_by_track ON visits (track);
CREATE INDEX visits_by_identity ON visits (identity);
CREATE INDEX visits_open ON visits (start) WHERE end IS NULL;

CREATE TABLE aliases (
    identity INTEGER PRIMARY KEY,
    survivor INTEGER NOT NULL
);
CREATE INDEX aliases_by_survivor ON aliases (survivor);

-- Whatever arrives later for these tracks is redacted on its way in.
CREATE TABLE erased_tracks (
    track TEXT PRIMARY KEY,
    time TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE cameras (
    camera TEXT PRIMARY KEY,
    online INTEGER NOT NULL,
    since TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE occupants (
    track TEXT NOT NULL,
    zone TEXT NOT NULL,
    camera TEXT NOT NULL,
    PRIMARY KEY (track, zone)
) WITHOUT ROWID;

-- Anonymous counts per minute, and again per hour, so that a month is summed quickly.
CREATE TABLE tallies (
    span_s INTEGER NOT NULL,
    minute TEXT NOT NULL,
    camera TEXT NOT NULL,
    type TEXT NOT NULL,
    place TEXT NOT NULL,
    direction TEXT NOT NULL,
    count INTEGER NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (span_s, minute, camera, type, place, direction)
) WITHOUT ROWID;

-- What an operator said of a link.
CREATE TABLE verdicts (
    link INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    correct INTEGER NOT NULL
);

-- `secure_delete` zeroes freed pages, but not the stale copies that rebalancing leaves within a table's own pages. So
-- signatures and pictures are kept out of those: on pages of 4,096 bytes, a row of over 489 bytes puts whole multiples
-- of 4,092 on overflow pages, which are never rebalanced. `padding` makes the last column fall wholly within them.
CREATE TABLE records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    padding BLOB AS (zeroblob(489 + 4092 - length(value) % 4092)) STORED,
    value BLOB NOT NULL,
    UNIQUE (kind, key)
);

CREATE TABLE thumbnails (
    track TEXT NOT NULL,
    time TEXT NOT NULL,
    quality REAL NOT NULL,
    padding BLOB AS (zeroblob(489 + 4092 - length(jpeg) % 4092)) STORED,
    jpeg BLOB NOT NULL
);
CREATE INDEX thumbnails_by_track ON thumbnails (track, time);
CREATE INDEX thumbnails_by_time ON thumbnails (time);

-- How far each sender has been committed, and each output delivered.
CREATE TABLE cursors (
    kind TEXT NOT NULL CHECK (kind IN ('link', 'output')),
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;
