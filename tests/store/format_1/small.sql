-- A run record of format version 1, frozen. Never edit this: later releases must still open it.
-- One quarterly series, 10 11 13 12 14 18 15 (the last two are the test part), and three tasks.
PRAGMA application_id = 1095912769;
PRAGMA user_version = 1;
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
    points BLOB
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    timeout REAL,
    series INTEGER NOT NULL REFERENCES series,
    model INTEGER NOT NULL REFERENCES specs,
    evaluation INTEGER NOT NULL REFERENCES specs,
    test_start INTEGER NOT NULL,
    seed INTEGER NOT NULL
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
    forecast BLOB
);
INSERT INTO meta VALUES ('name', '"frozen"');
INSERT INTO meta VALUES ('started', '"2027-01-02T08:00:00+00:00"');
INSERT INTO meta VALUES ('config', '"models: [naive]\n"');
INSERT INTO meta VALUES ('resolved', '"name: frozen\n"');
INSERT INTO meta VALUES ('expect', '{"naive": {"mae": {"max": 4}}}');
INSERT INTO meta VALUES ('data_notes', '["Read sales from x.csv."]');
INSERT INTO meta VALUES ('data_fingerprint', '"0123456789abcdef"');
INSERT INTO meta VALUES ('versions', '{"armabench": "0.1.0"}');
INSERT INTO meta VALUES ('platform', '"Linux x86_64"');
INSERT INTO meta VALUES ('revision', '3');
INSERT INTO specs VALUES (0, '{"test": 2, "horizon": 1, "step": 1, "refit": "never", "window": null, "levels": [80.0]}');
INSERT INTO specs VALUES (1, '{"type": "csv", "path": "x.csv"}');
INSERT INTO specs VALUES (2, '{"type": "naive", "timeout": null, "transform": null, "tune": null}');
INSERT INTO specs VALUES (3, '{"type": "mean", "timeout": null, "transform": null, "tune": null}');
INSERT INTO specs VALUES (4, '{"type": "ets", "timeout": null, "transform": null, "tune": null}');
INSERT INTO cells VALUES (0, '{}', 1, 0);
INSERT INTO series VALUES (0, 1, 'sales', NULL, 4,
    '{"unit": "month", "size": 3, "day": 1, "weekdays": "1111100", "consecutive": false}',
    X'0040fac1089b05000060895d2fa20500008018f955a9050000007fb290b005000080e56bcbb7050000409de9ddbe050000602c8504c60500',
    X'000000000000244000000000000026400000000000002a4000000000000028400000000000002c4000000000000032400000000000002e40');
INSERT INTO tasks VALUES (0, 'naive', NULL, 0, 2, 0, 5, 0);
INSERT INTO entries VALUES (0, 0, 'naive', 0);
INSERT INTO tasks VALUES (1, 'mean', NULL, 0, 3, 0, 5, 0);
INSERT INTO entries VALUES (0, 0, 'mean', 1);
INSERT INTO tasks VALUES (2, 'ets', NULL, 0, 4, 0, 5, 0);
INSERT INTO entries VALUES (0, 0, 'ets', 2);
INSERT INTO outcomes VALUES (0, 'ok', '', 'naive',
    '{"mse": 12.5, "rmse": 3.5355339059327378, "mae": 3.5, "mase": 0.875, "coverage_80": 0.0, "mape": null, "fit_seconds": 0.001, "forecasts": 2}', '{}',
    '{"notes": [], "validation_mse": 4.0, "loss": [{"step": 1, "train": 5.0, "validation": 4.0}], "coefficients": [{"term": "sigma", "value": 1.5, "error": null}], "trace": [{"model": "only", "criterion": 3.0, "converged": true}], "trials": [{"trial": 1, "options": {"k": 1}, "mse": 4.0, "message": ""}], "residuals": {"n": 12, "mean_p": 0.5, "variance_p": 0.5, "ljung_box": 2.0, "ljung_box_lags": 2, "ljung_box_p": 0.4, "acf": [0.1, -0.1], "source": "training", "verdict": "looks like white noise"}}',
    X'0000000000002c4000000000000032400000000000002840000000000000304000000000000030400000000000003440');
INSERT INTO outcomes VALUES (1, 'ok', '', 'mean',
    '{"mse": 22.5, "rmse": 4.743416490252569, "mae": 4.5, "mase": 1.125, "coverage_80": 0.0, "mape": null, "fit_seconds": 0.001, "forecasts": 2}', '{}',
    '{"notes": []}',
    X'00000000000028400000000000002840000000000000244000000000000024400000000000002c400000000000002c40');
INSERT INTO outcomes VALUES (2, 'skipped', 'needs at least 10 points', '', '{}', '{}', '{}', NULL);
