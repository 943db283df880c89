-- So that a fabric's newest scan is found without a look at the others.
ALTER TABLE stored_scans ADD COLUMN fabric INTEGER REFERENCES stored_fabrics;
UPDATE stored_scans SET fabric = (SELECT fabric FROM stored_topologies t WHERE t.id = topology);
CREATE INDEX stored_scans_by_fabric ON stored_scans (fabric);
CREATE INDEX stored_scans_by_kind ON stored_scans (fabric, kind);

-- So that thinning learns at once whether anything else uses what a scan had.
CREATE INDEX stored_scans_by_topology ON stored_scans (topology);
CREATE INDEX stored_tables_by_content ON stored_tables (content);
CREATE INDEX stored_value_uses_by_set ON stored_value_uses (value_set);
CREATE INDEX stored_actions_by_time ON stored_actions (time_us);

-- What a report needs beside the snapshot and the findings. Older scans did not keep these.
ALTER TABLE stored_scans ADD COLUMN service_level INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_scans ADD COLUMN planned_cables INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_scans ADD COLUMN cables_in_place INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_scans ADD COLUMN cables_with_speed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_probes ADD COLUMN interrupted INTEGER NOT NULL DEFAULT 0;

-- The ends of findings that are not in their scan's snapshot. In stored_places their node is -1.
-- Also those of a finding that an earlier run made.
CREATE TABLE stored_absent_ends (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	finding INTEGER NOT NULL,
	position INTEGER NOT NULL,
	is_peer INTEGER NOT NULL,
	guid INTEGER NOT NULL,
	port INTEGER NOT NULL,
	name TEXT NOT NULL,
	description TEXT NOT NULL,
	label TEXT NOT NULL,
	argument TEXT NOT NULL,
	cage TEXT,
	serial TEXT,
	hosts TEXT,
	PRIMARY KEY (scan, finding, position, is_peer)
) WITHOUT ROWID;

-- One check at one place, from the run that found it to the run that found it gone. A fault that
-- comes back is a new row. Rows hold their own names, so that they outlast the thinning of scans.
CREATE TABLE stored_problems (
	id INTEGER PRIMARY KEY,
	fabric INTEGER NOT NULL REFERENCES stored_fabrics,
	imported INTEGER NOT NULL, -- dumps have problems of their own, apart from the live fabric's
	first_us INTEGER NOT NULL,
	last_us INTEGER NOT NULL,
	scope TEXT,
	by_scan INTEGER NOT NULL,
	-- The finding, before folding, as it was last seen.
	check_name TEXT NOT NULL,
	finding_id TEXT NOT NULL,
	severity TEXT NOT NULL,
	message TEXT NOT NULL,
	action TEXT NOT NULL,
	plural TEXT,
	waiver TEXT,
	evidence TEXT NOT NULL, -- a JSON object
	-- Where that run's report had it.
	report_id TEXT NOT NULL,
	folded INTEGER NOT NULL,
	symptom INTEGER NOT NULL,
	-- Its place: a cable, one end, or none.
	guid INTEGER, port INTEGER, name TEXT, description TEXT, label TEXT, argument TEXT,
	cage TEXT, serial TEXT, hosts TEXT,
	peer_guid INTEGER, peer_port INTEGER, peer_name TEXT, peer_description TEXT, peer_label TEXT,
	peer_argument TEXT, peer_cage TEXT, peer_serial TEXT, peer_hosts TEXT,
	-- When it first was a warning or an error. A problem that never was is deleted as it closes.
	alarm_scan INTEGER,
	alarm_us INTEGER,
	alarm_severity TEXT,
	alarm_message TEXT,
	alarm_scans INTEGER NOT NULL DEFAULT 0, -- the runs that raised it, and not as a symptom
	closed_scan INTEGER,
	closed_us INTEGER
);

-- The rest works out the problems of the scans that are already stored.

-- Each time that a finding named a place. Of infos, only the latest matter.
CREATE TEMP TABLE sightings AS
SELECT s.fabric, s.kind = 'import' AS imported, s.id AS scan, s.topology, s.time_us, s.kind, s.scope,
	f.position, f.check_name, f.severity, f.since_us, f.cause,
	p.node, a.guid, p.port, p.peer_node, b.guid AS peer_guid, p.peer_port,
	coalesce(
		min(a.guid || ':' || p.port, coalesce(b.guid || ':' || p.peer_port, 'none'))
			|| iif(a.guid, '', a.name),
		(SELECT group_concat(text) FROM stored_evidence e
			WHERE e.scan = s.id AND e.finding = f.position AND key <> 'plan'),
		'') AS place
FROM stored_scans s JOIN stored_findings f ON f.scan = s.id
	LEFT JOIN stored_places p ON p.scan = s.id AND p.finding = f.position
	LEFT JOIN stored_nodes a ON a.topology = s.topology AND a.node = p.node
	LEFT JOIN stored_nodes b ON b.topology = s.topology AND b.node = p.peer_node
WHERE f.severity <> 'info' OR s.id IN (SELECT max(id) FROM stored_scans GROUP BY fabric, kind)
GROUP BY s.id, f.check_name, place HAVING f.position = min(f.position);

-- The ports among those that had a link in each topology, and their nodes as port 0.
CREATE TEMP TABLE presence (guid, port, topology, PRIMARY KEY (guid, port, topology)) WITHOUT ROWID;
INSERT OR IGNORE INTO presence
SELECT n.guid, iif(is_node, 0, p.port), n.topology
FROM stored_nodes n JOIN stored_ports p USING (topology, node)
	JOIN (SELECT 0 AS is_node UNION SELECT 1)
WHERE n.guid IN (SELECT guid FROM sightings UNION SELECT peer_guid FROM sightings)
	AND (is_node OR p.state <> 1);

-- `looked_again` is the next scan that could have found it. The bits are those of enum topic.
CREATE TEMP TABLE looks AS
SELECT x.*, iif(next_sighting = scan + 1, next_sighting, (
	SELECT r.id FROM stored_scans r
	WHERE r.fabric = x.fabric AND r.id > x.scan AND (r.kind = 'import') = x.imported
		AND NOT r.cut_short AND (r.scope IS NULL OR r.scope = x.scope AND r.scope <> 'clear')
		AND CASE
			WHEN x.check_name LIKE 'probe.%' AND x.peer_guid IS NOT NULL THEN EXISTS (
				SELECT 1 FROM stored_probed_links l WHERE l.scan = r.id AND l.status = 'ok'
					AND l.guid = printf('0x%016x', x.guid) AND l.port = x.port)
			WHEN x.check_name LIKE 'probe.%' OR x.check_name LIKE 'host.%' THEN EXISTS (
				SELECT 1 FROM stored_endpoints e WHERE e.scan = r.id
					AND (NOT coalesce(x.guid, 0) OR e.guid = printf('0x%016x', x.guid))
			) AND NOT EXISTS (
				SELECT 1 FROM stored_evidence e
				WHERE e.scan = x.scan AND e.finding = x.position AND e.key = 'test'
					AND e.text NOT IN (SELECT test FROM stored_measurements WHERE scan = r.id))
			ELSE r.kind <> 'probe' AND CASE substr(x.check_name, 1, instr(x.check_name, '.') - 1)
				WHEN 'route' THEN r.topics >> 2 & 1
				WHEN 'pkey' THEN r.topics >> 3 & 1
				WHEN 'phy' THEN r.topics >> 4 & 1
				WHEN 'plan' THEN r.topics >> 6 & 1
				ELSE 1 END
			AND (NOT coalesce(x.guid, 0) OR EXISTS (
				SELECT 1 FROM presence p WHERE p.guid = x.guid AND p.topology = r.topology
					AND p.port = iif(x.peer_guid IS NULL AND x.check_name <> 'link.down', 0, x.port)
			) OR r.complete AND x.check_name LIKE 'id.%' OR x.check_name LIKE 'sm.%')
		END
	ORDER BY r.id LIMIT 1)) AS looked_again
FROM (
	SELECT *, lead(scan) OVER (PARTITION BY fabric, imported, check_name, place ORDER BY scan)
		AS next_sighting
	FROM sightings
) x;

-- Sightings belong to one problem until a scan has looked and not found it.
CREATE TEMP TABLE episodes AS
SELECT *, min(since_us) OVER episode AS first_us, max(scan) OVER episode AS last_scan,
	min(iif(severity = 'info', NULL, scan)) OVER episode AS alarm_scan,
	sum(severity <> 'info' AND cause IS NULL) OVER episode AS alarm_scans,
	max(kind <> 'probe') OVER episode AS by_scan
FROM (
	SELECT *, sum(begins) OVER (
		PARTITION BY fabric, imported, check_name, place ORDER BY scan) AS number
	FROM (
		SELECT *, coalesce(lag(looked_again) OVER (
			PARTITION BY fabric, imported, check_name, place ORDER BY scan) < scan, 0) AS begins
		FROM looks))
WINDOW episode AS (PARTITION BY fabric, imported, check_name, place, number);
CREATE INDEX temp.episodes_by_scan ON episodes (scan, check_name, place);

INSERT INTO stored_problems
SELECT NULL, x.fabric, x.imported, x.first_us, x.time_us, nullif(x.scope, 'clear'), x.by_scan,
	x.check_name, f.id, f.severity, f.message, f.action, NULL, f.waiver,
	(SELECT json_group_object(key, coalesce(value, text)) FROM stored_evidence e
		WHERE e.scan = x.scan AND e.finding = x.position),
	coalesce(c.id, f.id),
	x.cause IS NULL AND EXISTS (SELECT 1 FROM stored_evidence e
		WHERE e.scan = x.scan AND e.finding = x.position AND key = 'affected'),
	x.cause IS NOT NULL,
	x.guid, x.port, a.name, a.description, a.name || iif(x.port, ' port ' || x.port, ''),
	printf('0x%016x:', x.guid) || x.port, NULL, NULL,
	iif(a.type = 1, substr(a.name, 1, instr(replace(a.name, '/', ' ') || ' ', ' ') - 1), NULL),
	x.peer_guid, x.peer_port, b.name, b.description, b.name || ' port ' || x.peer_port,
	printf('0x%016x:', x.peer_guid) || x.peer_port, NULL, NULL,
	iif(b.type = 1, substr(b.name, 1, instr(replace(b.name, '/', ' ') || ' ', ' ') - 1), NULL),
	x.alarm_scan, first.time_us, first.severity,
	(SELECT message FROM stored_findings WHERE scan = first.scan AND position = first.position),
	x.alarm_scans, x.looked_again, (SELECT time_us FROM stored_scans WHERE id = x.looked_again)
FROM episodes x JOIN stored_findings f ON f.scan = x.scan AND f.position = x.position
	LEFT JOIN stored_findings c ON c.scan = x.scan AND c.position = x.cause
	LEFT JOIN stored_nodes a ON a.topology = x.topology AND a.node = x.node
	LEFT JOIN stored_nodes b ON b.topology = x.topology AND b.node = x.peer_node
	LEFT JOIN episodes first ON first.scan = x.alarm_scan AND first.check_name = x.check_name
		AND first.place = x.place
WHERE x.scan = x.last_scan AND (x.alarm_scan IS NOT NULL OR x.looked_again IS NULL)
ORDER BY x.first_us, x.position;

DROP TABLE temp.sightings;
DROP TABLE temp.presence;
DROP TABLE temp.looks;
DROP TABLE temp.episodes;

CREATE INDEX stored_open_problems ON stored_problems (imported) WHERE closed_us IS NULL;
CREATE INDEX stored_closed_problems ON stored_problems (closed_us) WHERE closed_us IS NOT NULL;
CREATE INDEX stored_problems_by_alarm ON stored_problems (alarm_scan) WHERE alarm_scan IS NOT NULL;

-- `scope` now holds only the host list of --hosts.
UPDATE stored_scans SET scope = NULL WHERE scope = 'clear';
