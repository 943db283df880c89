#pragma once

/* What earlier scans add to the one that is being saved, and what the history says as a whole. */

#include "fabric/cells.h"
#include "finding/rules.h"
#include "store/store.h"
#include "trend/timeline.h"

/* These are for between store_begin_run() and store_end_run(), and their errors show there. */

/* Of struct port_rise. */
void store_save_rises(struct store *store, const struct fabric *fabric, const GArray *rises);
/* Those with drops that no restart explains, after that time; the oldest first. */
GArray *store_load_drops(struct store *store, const struct fabric *fabric, int64_t after_us);
/* The same for those of any counter. */
GArray *store_load_rises(struct store *store, const struct fabric *fabric, int64_t after_us);
/* Removes some of the scans that the rules no longer keep. */
void store_thin(struct store *store, const struct history_rules *rules, int64_t now_us);

/*
 * Of struct timeline, for the ports that the worst findings blame, up to that scan or the one being
 * saved.
 */
GArray *store_load_timelines(struct store *store, const struct fabric *fabric,
			     const GPtrArray *findings);

/*
 * Moves the baseline's counters past the drop, and the discards, that each change by `ibvet port`
 * has caused since, so that they are no rise in `fabric`. Further drops still are.
 */
bool store_excuse_actions(struct store *store, struct fabric *baseline, const struct fabric *fabric,
			  GError **error);

/*
 * Stretches a trend, whose baseline is the newest stored scan, back to the last scan at or before
 * that time, or else the first.
 */
bool store_extend_trend(struct store *store, struct trend *trend, const struct fabric *fabric,
			int64_t since_us, GError **error);

#define SCAN_LIST_COLUMNS "scan,time,kind,fabric,source,verdict,errors,warnings,new,complete"
#define OFFENDER_COLUMNS \
	"guid,name,port,peer_guid,peer_name,peer_port,times,scans,drops,checks,first,last"
#define EVENT_COLUMNS "time,scan,guid,name,port,event,detail"

/* The newest `limit`, or all for 0, the oldest first. */
void store_list_scans(struct store *store, int64_t since_us, unsigned limit, struct row *row);
/* The places that several scans raised an alarm about, the worst first. */
void store_list_offenders(struct store *store, int64_t since_us, unsigned limit, struct row *row);
/* Of int64_t: each scan that is the last to have some node, the newest first. */
GArray *store_list_last_sightings(struct store *store);
/* What happened to the ports of this stored snapshot for which `selected` is true. */
void store_list_events(struct store *store, const struct fabric *fabric, const bool *selected,
		       int64_t since_us, struct row *row);
