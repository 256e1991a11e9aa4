-- Times are told in UTC, but things age by site time, which a wrong clock cannot move. A row that has a
-- `utc_offset_s` gets its site time by taking that from its UTC.

ALTER TABLE site ADD COLUMN last_identity INTEGER NOT NULL DEFAULT 0;
ALTER TABLE site ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0;  -- how many of the ledger's it has had

-- The last reading of the two clocks side by side. There is at most one.
CREATE TABLE clock (
    site_time REAL NOT NULL,
    utc_offset_s REAL NOT NULL
);

-- Each stop of the site, and each step of the host's clock, from one site time to another.
CREATE TABLE jumps (
    began REAL NOT NULL,
    ended REAL NOT NULL,
    seconds REAL NOT NULL,  -- by the host's clock, less what later jumps took back
    stopped INTEGER NOT NULL,
    wait_s REAL NOT NULL  -- the running time that is left before it is believed
);

CREATE INDEX events_by_previous ON events (json_extract(data, '$.previous')) WHERE type = 'identity.split';
CREATE INDEX events_by_origin ON events (json_extract(data, '$.from.track')) WHERE type = 'identity.moved';

ALTER TABLE visits RENAME TO old_visits;
DROP INDEX visits_by_track;
DROP INDEX visits_by_identity;
DROP INDEX visits_open;

-- One row per track, or per part of a track that was cut between two people.
CREATE TABLE visits (
    start TEXT NOT NULL,
    track TEXT NOT NULL,
    camera TEXT NOT NULL,
    end TEXT,
    identity INTEGER,
    link INTEGER,  -- the sequence of the event that gave the identity
    id INTEGER NOT NULL UNIQUE,  -- never above the sequence of the event that began it, so never used again
    began REAL NOT NULL,  -- `start` in site time, exactly as the gallery has it
    ended REAL,
    utc_offset_s REAL NOT NULL,  -- as at its track's start
    -- How the tallies count it, so that a correction can take that back.
    arrival TEXT,
    came_from TEXT NOT NULL DEFAULT '',
    transit_s REAL NOT NULL DEFAULT 0,
    has_past INTEGER NOT NULL DEFAULT 0,  -- its identity had earlier visits, which are gone
    duration_s REAL AS (round((julianday(end) - julianday(start)) * 86400, 3)) STORED,
    PRIMARY KEY (start, track)
) WITHOUT ROWID;
CREATE INDEX visits_by_track ON visits (track);
CREATE INDEX visits_by_identity ON visits (identity, began, ended);
CREATE INDEX visits_by_end ON visits (ended);
CREATE INDEX visits_open ON visits (start) WHERE end IS NULL;

ALTER TABLE thumbnails RENAME TO old_thumbnails;
DROP INDEX thumbnails_by_track;
DROP INDEX thumbnails_by_time;

CREATE TABLE thumbnails (
    track TEXT NOT NULL,
    time TEXT NOT NULL,
    site_time REAL NOT NULL,
    camera TEXT NOT NULL,
    box TEXT NOT NULL,
    quality REAL NOT NULL,
    padding BLOB AS (zeroblob(489 + 4092 - length(jpeg) % 4092)) STORED,
    jpeg BLOB NOT NULL
);
CREATE INDEX thumbnails_by_track ON thumbnails (track, time);
CREATE INDEX thumbnails_by_time ON thumbnails (site_time);
CREATE INDEX thumbnails_by_place ON thumbnails (camera, box);

ALTER TABLE tallies ADD COLUMN site_time REAL NOT NULL DEFAULT 0;  -- of its hour's end
ALTER TABLE erased_tracks ADD COLUMN site_time REAL NOT NULL DEFAULT 0;
ALTER TABLE cameras ADD COLUMN site_time REAL NOT NULL DEFAULT 0;
ALTER TABLE cursors ADD COLUMN site_time REAL NOT NULL DEFAULT 0;
