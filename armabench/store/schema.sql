-- Format version 3. A change here needs a new version, and a step in migrations.py.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE specs (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    settings TEXT NOT NULL,
    data INTEGER NOT NULL REFERENCES specs,
    evaluation INTEGER NOT NULL REFERENCES specs
);
CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    data INTEGER NOT NULL REFERENCES specs,
    name TEXT NOT NULL,
    seed INTEGER,
    period INTEGER NOT NULL,
    calendar TEXT,
    times BLOB,
    points BLOB,
    about TEXT,
    regressors BLOB
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    timeout REAL,
    series INTEGER NOT NULL REFERENCES series,
    model INTEGER NOT NULL REFERENCES specs,
    evaluation INTEGER NOT NULL REFERENCES specs,
    test_start INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    batch INTEGER
);
CREATE TABLE entries (
    cell INTEGER NOT NULL REFERENCES cells,
    replicate INTEGER NOT NULL,
    label TEXT NOT NULL,
    task INTEGER NOT NULL REFERENCES tasks
);
CREATE TABLE outcomes (
    task INTEGER PRIMARY KEY REFERENCES tasks,
    status TEXT NOT NULL,
    message TEXT NOT NULL,
    fitted TEXT NOT NULL,
    metrics TEXT NOT NULL,
    by_step TEXT NOT NULL,
    details TEXT NOT NULL,
    forecast BLOB,
    losses BLOB
);
