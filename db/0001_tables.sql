-- The stored_ tables are private and may change in any migration; programs read the views.
-- GUIDs are 64-bit patterns in signed integers. Times are microseconds of Unix time.

-- One for each subnet. Scans belong to the same fabric when they share most of their switches.
CREATE TABLE stored_fabrics (
	id INTEGER PRIMARY KEY
);

-- Nodes, ports and links, stored once for as long as none of them changes.
CREATE TABLE stored_topologies (
	id INTEGER PRIMARY KEY,
	fabric INTEGER NOT NULL REFERENCES stored_fabrics,
	digest TEXT NOT NULL,
	UNIQUE (fabric, digest)
);

CREATE TABLE stored_nodes (
	topology INTEGER NOT NULL REFERENCES stored_topologies,
	node INTEGER NOT NULL,
	guid INTEGER NOT NULL,
	system_guid INTEGER NOT NULL,
	type INTEGER NOT NULL, -- 1 adapter, 2 switch, 3 router, 4 aggregation node
	description TEXT NOT NULL,
	name TEXT NOT NULL,
	port_count INTEGER NOT NULL,
	vendor_id INTEGER NOT NULL,
	device_id INTEGER NOT NULL,
	revision INTEGER NOT NULL,
	enhanced_port0 INTEGER NOT NULL,
	firmware TEXT,
	psid TEXT,
	lid INTEGER, -- of port 0 or the first cabled port
	links INTEGER NOT NULL,
	PRIMARY KEY (topology, node)
) WITHOUT ROWID;

-- Codes and masks are those of src/fabric/fabric.h and rate.h; 0 is unknown.
CREATE TABLE stored_ports (
	topology INTEGER NOT NULL REFERENCES stored_topologies,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	guid INTEGER NOT NULL,
	lid INTEGER NOT NULL,
	lmc INTEGER NOT NULL,
	sm_lid INTEGER NOT NULL,
	capabilities INTEGER NOT NULL, -- CapabilityMask2 << 32 | CapabilityMask
	state INTEGER NOT NULL,
	physical_state INTEGER NOT NULL,
	rate INTEGER NOT NULL, -- raw_speed << 24 | raw_width << 16 | speed << 8 | lanes
	enabled INTEGER NOT NULL, -- speeds << 16 | widths
	supported INTEGER NOT NULL,
	mtu INTEGER NOT NULL,
	vls INTEGER NOT NULL,
	m_key_settings INTEGER NOT NULL, -- lease period << 2 | protect bits
	PRIMARY KEY (topology, node, port)
) WITHOUT ROWID;

CREATE TABLE stored_links (
	topology INTEGER NOT NULL REFERENCES stored_topologies,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	peer_node INTEGER NOT NULL,
	peer_port INTEGER NOT NULL,
	lid INTEGER,
	peer_lid INTEGER,
	state TEXT,
	width TEXT,
	speed TEXT,
	gbps REAL,
	mtu INTEGER,
	internal INTEGER NOT NULL,
	PRIMARY KEY (topology, node, port)
) WITHOUT ROWID;

CREATE TABLE stored_scans (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	topology INTEGER NOT NULL REFERENCES stored_topologies,
	kind TEXT NOT NULL, -- scan, baseline, soak, clear or import
	source TEXT NOT NULL,
	time_us INTEGER NOT NULL,
	duration_us INTEGER NOT NULL,
	origin_node INTEGER,
	origin_port INTEGER,
	topics INTEGER NOT NULL, -- what was looked at
	cut_short INTEGER NOT NULL,
	shortfall TEXT,
	complete INTEGER NOT NULL,
	verdict TEXT NOT NULL,
	version TEXT NOT NULL
);

-- What every scan keeps of a port. An unknown count is NULL.
CREATE TABLE stored_counters (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	linked INTEGER NOT NULL,
	reading INTEGER NOT NULL,
	after_ms INTEGER NOT NULL, -- since the scan's start
	saturated INTEGER NOT NULL, -- a bit for each counter, in the order of the counters view
	implausible INTEGER NOT NULL,
	symbol_errors INTEGER,
	link_error_recovery INTEGER,
	link_downed INTEGER,
	rcv_errors INTEGER,
	rcv_remote_physical_errors INTEGER,
	rcv_switch_relay_errors INTEGER,
	xmit_discards INTEGER,
	xmit_constraint_errors INTEGER,
	rcv_constraint_errors INTEGER,
	local_link_integrity_errors INTEGER,
	excessive_buffer_overruns INTEGER,
	vl15_dropped INTEGER,
	qp1_dropped INTEGER,
	xmit_wait INTEGER,
	xmit_bytes INTEGER,
	rcv_bytes INTEGER,
	PRIMARY KEY (scan, node, port)
) WITHOUT ROWID;

-- Kept for the newest scan of each fabric only.
CREATE TABLE stored_packet_counters (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	xmit_packets INTEGER,
	rcv_packets INTEGER,
	unicast_xmit_packets INTEGER,
	unicast_rcv_packets INTEGER,
	multicast_xmit_packets INTEGER,
	multicast_rcv_packets INTEGER,
	PRIMARY KEY (scan, node, port)
) WITHOUT ROWID;

CREATE TABLE stored_managers (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	reading INTEGER NOT NULL,
	state INTEGER NOT NULL,
	priority INTEGER NOT NULL,
	activity INTEGER NOT NULL,
	peer_node INTEGER,
	peer_port INTEGER,
	PRIMARY KEY (scan, node, port)
) WITHOUT ROWID;

CREATE TABLE stored_incidents (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	position INTEGER NOT NULL,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	lost INTEGER NOT NULL,
	sent INTEGER NOT NULL,
	detail TEXT NOT NULL,
	far_node INTEGER NOT NULL,
	far_port INTEGER NOT NULL,
	time_us INTEGER NOT NULL,
	PRIMARY KEY (scan, position)
) WITHOUT ROWID;

CREATE TABLE stored_findings (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	position INTEGER NOT NULL, -- by rank, each finding's symptoms right after it
	cause INTEGER, -- the position of the finding that it was merged into
	id TEXT NOT NULL,
	check_name TEXT NOT NULL,
	severity TEXT NOT NULL,
	message TEXT NOT NULL,
	action TEXT NOT NULL,
	waiver TEXT,
	PRIMARY KEY (scan, position)
) WITHOUT ROWID;

CREATE TABLE stored_evidence (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	finding INTEGER NOT NULL,
	key TEXT NOT NULL,
	value NUMERIC,
	text TEXT,
	PRIMARY KEY (scan, finding, key)
) WITHOUT ROWID;

-- The cables, ports or nodes that a finding names.
CREATE TABLE stored_places (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	finding INTEGER NOT NULL,
	position INTEGER NOT NULL,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	peer_node INTEGER,
	peer_port INTEGER,
	PRIMARY KEY (scan, finding, position)
) WITHOUT ROWID;

-- A switch's tables, shared by all the scans that found them so. The layouts are those of
-- src/fabric/tables.h.
CREATE TABLE stored_table_contents (
	id INTEGER PRIMARY KEY,
	digest BLOB NOT NULL UNIQUE,
	unicast BLOB NOT NULL, -- a byte for each LID
	unread BLOB NOT NULL,
	multicast BLOB NOT NULL,
	lane_maps BLOB NOT NULL
);

CREATE TABLE stored_tables (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	node INTEGER NOT NULL,
	content INTEGER NOT NULL REFERENCES stored_table_contents,
	has_multicast INTEGER NOT NULL,
	adaptive INTEGER NOT NULL,
	PRIMARY KEY (scan, node)
) WITHOUT ROWID;

-- A port whose table is empty has one row, with a P_Key of 0.
CREATE TABLE stored_pkeys (
	scan INTEGER NOT NULL REFERENCES stored_scans,
	node INTEGER NOT NULL,
	port INTEGER NOT NULL,
	pkey INTEGER NOT NULL, -- without the membership bit
	is_full INTEGER NOT NULL,
	PRIMARY KEY (scan, node, port, pkey)
) WITHOUT ROWID;
