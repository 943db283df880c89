-- Links that were there and are not now. With the newest scan's links, they are what should be
-- there. A row holds for the scans from `first_scan` up to but not including `ended_scan`.
CREATE TABLE stored_missing_links (
	id INTEGER PRIMARY KEY,
	fabric INTEGER NOT NULL REFERENCES stored_fabrics,
	first_scan INTEGER NOT NULL,
	ended_scan INTEGER,
	last_up_us INTEGER NOT NULL,
	missed_us INTEGER NOT NULL, -- when a scan first missed it
	seen_down INTEGER NOT NULL, -- a scan found a port of it down, and counted that drop
	retired INTEGER NOT NULL,
	type INTEGER NOT NULL, -- as in stored_nodes; 0 if it is not known
	peer_type INTEGER NOT NULL,
	guid INTEGER NOT NULL, port INTEGER NOT NULL, name TEXT NOT NULL, description TEXT, label TEXT,
	argument TEXT, cage TEXT, serial TEXT, hosts TEXT,
	-- The port is 0 if nothing is known of this end.
	peer_guid INTEGER NOT NULL, peer_port INTEGER NOT NULL, peer_name TEXT NOT NULL,
	peer_description TEXT, peer_label TEXT, peer_argument TEXT, peer_cage TEXT, peer_serial TEXT,
	peer_hosts TEXT
);
CREATE INDEX stored_missing_links_by_end ON stored_missing_links (fabric, ended_scan);

-- The last good reading of each port that the fabric's newest scan has none of, or an older one.
CREATE TABLE stored_readings (
	fabric INTEGER NOT NULL REFERENCES stored_fabrics,
	guid INTEGER NOT NULL,
	port INTEGER NOT NULL,
	time_us INTEGER NOT NULL,
	saturated INTEGER NOT NULL,
	symbol_errors INTEGER, link_error_recovery INTEGER, link_downed INTEGER, rcv_errors INTEGER,
	rcv_remote_physical_errors INTEGER, rcv_switch_relay_errors INTEGER, xmit_discards INTEGER,
	xmit_constraint_errors INTEGER, rcv_constraint_errors INTEGER,
	local_link_integrity_errors INTEGER, excessive_buffer_overruns INTEGER, vl15_dropped INTEGER,
	qp1_dropped INTEGER, xmit_wait INTEGER, xmit_bytes INTEGER, rcv_bytes INTEGER,
	PRIMARY KEY (fabric, guid, port) ON CONFLICT IGNORE
) WITHOUT ROWID;

-- What people have said of a problem, and what the scans have.
ALTER TABLE stored_problems ADD COLUMN weight REAL NOT NULL DEFAULT 0;
ALTER TABLE stored_problems ADD COLUMN state TEXT NOT NULL DEFAULT 'open';
ALTER TABLE stored_problems ADD COLUMN note TEXT;
ALTER TABLE stored_problems ADD COLUMN ack_note TEXT;
ALTER TABLE stored_problems ADD COLUMN ack_until_us INTEGER;
ALTER TABLE stored_problems ADD COLUMN ack_severity TEXT; -- NULL once it has lapsed
ALTER TABLE stored_problems ADD COLUMN ack_extent REAL;
ALTER TABLE stored_problems ADD COLUMN retirement TEXT; -- who closed it and why, if a person did

ALTER TABLE stored_findings ADD COLUMN state TEXT NOT NULL DEFAULT 'open';
ALTER TABLE stored_findings ADD COLUMN note TEXT;
ALTER TABLE stored_findings ADD COLUMN last_us INTEGER; -- NULL if this scan saw it
ALTER TABLE stored_findings ADD COLUMN hosts TEXT; -- NULL for those of its ends

-- Of the faults that were open before a run, how many it found mended, and how many not.
ALTER TABLE stored_scans ADD COLUMN fixed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_scans ADD COLUMN unfixed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_actions ADD COLUMN reason TEXT;
-- A scan has found that it no longer holds.
ALTER TABLE stored_actions ADD COLUMN lapsed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX stored_standing_actions ON stored_actions (id)
	WHERE action IN ('disable', 'speed') AND NOT lapsed;

-- Lost links were incidents of the kinds 7 and 8. Of a far end that was gone, only a label was kept.
INSERT INTO stored_missing_links
SELECT NULL, s.fabric, s.id,
	iif(s.id = (SELECT max(id) FROM stored_scans WHERE fabric = s.fabric
		AND kind NOT IN ('import', 'probe') AND NOT cut_short), NULL, s.id + 1),
	i.time_us, s.time_us, 1, 0, a.type, iif(i.kind = 7, 2, 1),
	a.guid, i.port, a.name, a.description, a.name || ' port ' || i.port,
	printf('0x%016x:', a.guid) || i.port, NULL, NULL, NULL,
	coalesce(b.guid, 0), iif(b.guid IS NULL, max(CAST(substr(detail, cut + 6) AS INTEGER), 1), i.far_port),
	coalesce(b.name, substr(detail, 1, cut - 1)), coalesce(b.description, substr(detail, 1, cut - 1)),
	detail, detail, NULL, NULL,
	iif(i.kind = 8, substr(detail, 1, instr(detail, ' ') - 1), NULL)
FROM (SELECT *, instr(detail, ' port ') AS cut FROM stored_incidents WHERE kind >= 7) i
	JOIN stored_scans s ON s.id = i.scan AND s.kind <> 'import'
	JOIN stored_nodes a ON a.topology = s.topology AND a.node = i.node
	LEFT JOIN stored_nodes b ON b.topology = s.topology AND b.node = i.far_node
		AND (i.far_node, i.far_port) <> (i.node, i.port);
DELETE FROM stored_incidents WHERE kind >= 7;
