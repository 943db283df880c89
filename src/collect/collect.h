#pragma once

/* From the live fabric to a snapshot. */

#include "fabric/fabric.h"
#include "mad/engine.h"
#include "mad/keys.h"

enum {
	CABLE_TEST_AUTO = -1, /* test every cable where that is cheap */
	MAX_CABLE_TEST = 200,
};

struct collect_options {
	struct engine_limits limits;
	const struct keys *keys; /* or NULL */
	struct silence *silence; /* or NULL */
	bool counters, managers, partitions, alias_guids;
	/* See fabric/raw.h. P_Keys and alias GUIDs are kept whenever they are read. */
	bool keep_raw;
	bool is_recorded; /* or replayed: no port's counters are skipped, as other tools ask for
			     them */
	unsigned max_hops; /* 0 for as far as a directed route goes */
	int cable_test; /* MADs to send across every cable, to find loss that nothing else met */
	int64_t deadline_us; /* on the transport's clock; 0 for none */
	/* Called about ten times a second, if set. Returning false cuts the scan short. */
	bool (*progress)(void *context, const struct fabric *so_far);
	void *context;
};

/*
 * Scans the fabric with Gets only, and returns a snapshot that the caller frees. Returns NULL only
 * if the local port fails; faults of the fabric are recorded in the snapshot.
 */
struct fabric *collect(struct transport *transport, const struct collect_options *options,
		       GError **error);

/*
 * Reads anew the counters of the ports for which `selected` is true, after zeroing those in
 * `clear`, a mask of COUNTER_BITs. A port that could not be cleared is left unread.
 */
bool collect_counters(struct transport *transport, const struct collect_options *options,
		      struct fabric *fabric, const bool *selected, uint32_t clear, GError **error);

/* Adds the counters and subnet managers to a finished snapshot that another crawler made. */
bool collect_onto(struct transport *transport, const struct collect_options *options,
		  struct fabric *fabric, GError **error);

/* Adds all forwarding tables to a finished snapshot. */
bool collect_tables(struct transport *transport, const struct collect_options *options,
		    struct fabric *fabric, GError **error);
/* Adds these switches' routes for one LID to a finished snapshot. */
bool collect_route(struct transport *transport, const struct collect_options *options,
		   struct fabric *fabric, const GArray *switches, unsigned lid, GError **error);
/*
 * Adds to a finished snapshot the SL-to-VL map of each struct turn, and the SL of each struct
 * path_ends, for which it asks the SA.
 */
bool collect_lanes(struct transport *transport, const struct collect_options *options,
		   struct fabric *fabric, const GArray *turns, const GArray *paths, GError **error);
