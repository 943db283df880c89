/*
 * The two mapped files through which ibvet_sim and every preloaded process share state.
 * ibvet_sim/layout.py mirrors these structures. Index 0 of each table means "none".
 */
#pragma once

#include "mad.h"

enum {
	IBSIM_CLIENTS = 10,
	COUNTERS = 22,
	TABLE_SIZE = 65536,
	COUNTER_ROWS = 262144, /* one for each cabled port of the largest fat tree */
	UNICAST_LIDS = 0xc000,
	GROUPS = 4096, /* of ports, for adaptive routing */
	LANES = 8,
	PHY_COUNTERS = 16,
	FEC_BINS = 16,
	TEXT_SIZE = 16
};

/* PortCounters and PortCountersExtended count alike but are cleared apart. */
enum copy {
	NARROW,
	WIDE,
	COPIES
};

struct counter {
	uint64_t base[COPIES];
	uint64_t since[COPIES];
	double per_second;
	uint64_t last_from_ibsim;
};

/* Rewrites an SMP attribute: reply = (reply & ~clear) | set. */
struct patch {
	uint32_t next;
	uint32_t attribute;
	uint8_t clear[SMP_DATA_SIZE];
	uint8_t set[SMP_DATA_SIZE];
};

enum speed {
	SDR,
	DDR,
	QDR,
	FDR10,
	FDR,
	EDR,
	HDR,
	NDR,
	XDR
};
enum vendor_mode {
	VENDOR_ANSWER,
	VENDOR_REFUSE,
	VENDOR_NO_REGISTERS,
	VENDOR_SILENT,
	VENDOR_DBM_ONLY,
	VENDOR_AGGREGATION
};
enum fec_layout {
	LAYOUT_RS,
	LAYOUT_PLAIN,
	LAYOUT_NONE
};
enum fec {
	FEC_OF_SPEED,
	FEC_NONE,
	FEC_FIRECODE,
	FEC_RS,
	FEC_LL_RS,
	FEC_RS544
};
enum module_type {
	MODULE_OF_CABLE,
	MODULE_NONE,
	MODULE_COPPER,
	MODULE_CMIS_COPPER,
	MODULE_SFF8636,
	MODULE_CMIS
};
enum error_kind {
	RAW,
	EFFECTIVE,
	SYMBOL,
	ERROR_KINDS
};

/* What a node's chip says of itself. Nodes that are alike share a row, which never changes. */
struct chip {
	double celsius;
	uint32_t firmware[3];
	char psid[TEXT_SIZE];
	uint16_t device_id, hardware_id;
	uint8_t vendor_mode, fec_layout;
	uint8_t local_port_step; /* local ports of the chip to each InfiniBand port */
	bool has_twin_cages; /* two ports share a module */
	bool is_in_split_mode; /* each port has two numbers */
};

/* A count that stood at `base` at the fabric's age `since`, in seconds. */
struct drift {
	double base, since, per_second;
};

struct reading {
	double value;
	bool is_planted;
};

/* How a port differs from a healthy one. Row 0, all zeros, serves the ports that do not. */
struct phy {
	struct drift errors[ERROR_KINDS];
	struct drift counters[PHY_COUNTERS];
	struct drift blocks[FEC_BINS]; /* with so many bad symbols, beyond those of its raw rate */
	double cleared_at, histogram_cleared_at;
	uint16_t
		ber_limits[ERROR_KINDS]; /* on port 1, as BERConfig codes them; 0 for the default */
	uint8_t bin_width; /* of its histogram, if more than 1 */
	struct reading celsius, rx_milliwatts[LANES], tx_milliwatts[LANES];
	char serial[TEXT_SIZE];
	uint8_t bad_lane; /* from 1: it has all the planted raw errors */
	uint8_t module_type, fec, down_reason, down_blame;
};

enum {
	FAN_SLOTS = 16,
	SUPPLY_SLOTS = 2,
	VPORTS = 8
};
enum part_state {
	PART_OK,
	PART_ABSENT,
	PART_DEAD,
	PART_SLOW_FAN,
	PART_GARBLED
};
enum congestion_mode {
	CONGESTION_ON,
	CONGESTION_OFF,
	CONGESTION_RETUNED
};

struct vport {
	uint64_t guid;
	uint16_t lid, lid_of;
	uint8_t state; /* 0 for one that is not in use */
	bool needs_lid;
};

/* How a device differs beyond its links. Virtual ports are a port's, and the rest port 0's. */
struct equipment {
	struct reading celsius; /* of the air in a switch */
	struct vport vports[VPORTS];
	uint32_t first_chip; /* port 0 of its chassis's first chip; 0 for its own */
	uint8_t fans[FAN_SLOTS], supplies[SUPPLY_SLOTS];
	uint8_t congestion_mode;
	bool ignores_vport_index;
};

/* Which of its switch's adaptive routing groups hold a port. */
enum grouping {
	GROUPED_BY_ROUTES,
	GROUPED_ALWAYS,
	GROUPED_NEVER
};

/* A node's ports are consecutive and start with port 0, also on an adapter. */
struct port {
	uint64_t m_key, vs_key, pm_key, cc_key;
	double busy_until; /* on port 0, as is `busy_ms`: the fabric's age */
	uint32_t busy_ms; /* from its next query by LID */
	uint32_t key_violations;
	uint64_t routes; /* where in the file its switch's unicast table is, after the ports */
	double gbps; /* the data rate of its link */
	uint32_t peer;
	uint32_t swept_peer; /* as the subnet manager last saw it */
	uint32_t patch;
	uint32_t counters;
	uint32_t drops_seen;
	uint16_t lid, sm_lid; /* as last set; so are the LMC and the routes */
	uint16_t chip; /* on port 0 */
	uint16_t group; /* on port 0: that which other switches use for its hosts, or 0 */
	uint16_t phy;
	uint16_t equipment;
	uint16_t enabled_speeds; /* a bit for each enum speed; 0 until a Set changes them */
	uint16_t lost_attribute; /* requests for it that enter here are lost */
	uint8_t lanes, speed;
	uint8_t lmc;
	uint8_t number;
	uint8_t last_number;
	uint8_t grouping;
	bool is_adaptive; /* on port 0 */
	uint8_t plane; /* from 1, of an XDR adapter's port or of any port of a chip; else 0 */
	bool on_switch;
	bool is_split; /* it is one half of a port */
	bool is_disabled;
	bool loses_all; /* of what enters it */
};

struct client {
	uint32_t pid;
	uint32_t is_sm;
};

struct fabric {
	uint32_t size_before_ports;
	uint32_t wide_errors;
	uint32_t is_replay;
	uint32_t drops; /* goes up whenever ibsim may have raised an error counter */
	uint32_t counters_used;
	uint32_t phys_used;
	double powered_at; /* seconds */
	struct client clients[IBSIM_CLIENTS];
	uint32_t port_of_lid[TABLE_SIZE];
	uint32_t leaf_of_group[GROUPS];
	struct patch patches[TABLE_SIZE];
	struct chip chips[TABLE_SIZE];
	struct phy phys[TABLE_SIZE];
	struct equipment equipment[TABLE_SIZE];
	struct counter counters[COUNTER_ROWS][COUNTERS];
	struct port ports[];
};

/* One command with its children: how it is attached, and what it has sent. */
struct run {
	char host[32];
	uint32_t port;
	uint32_t is_manager; /* sees ibsim as it is: no delays, keys or patches */
	uint64_t round_trip;
	uint64_t mad_to_lose;
	uint64_t mads, smp, perf, vendor, sets, lost, violations, peak_smp, peak, peak_kb;
};

extern struct fabric *fabric;
extern struct run *run;
extern char fabric_folder[];

void shared_map(void);

/* Between processes, for the client table and the counters. */
void shared_lock(void);
void shared_unlock(void);

/* Ends the process with ibvet-sim's own exit status, naming errno. */
_Noreturn void give_up(const char *what);
