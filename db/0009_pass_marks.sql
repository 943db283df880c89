-- Earlier probes have no pass marks, and do not say where their routes came from.
ALTER TABLE stored_measurements ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_measurements ADD COLUMN all_rails INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_measurements ADD COLUMN pass_mark REAL;

ALTER TABLE stored_probes ADD COLUMN routes TEXT; -- 'live' or 'stored'
ALTER TABLE stored_probes ADD COLUMN routes_time_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_probes ADD COLUMN unrouted_endpoints INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_probes ADD COLUMN noise REAL NOT NULL DEFAULT 0; -- as a share of a figure
ALTER TABLE stored_probes ADD COLUMN unjudged INTEGER NOT NULL DEFAULT 0;
