#pragma once

/* What `ibvet show` prints of nodes and ports. */

#include "fabric/lookup.h"
#include "report/table.h"

/* A part of a snapshot. */
struct shown {
	const struct fabric *fabric;
	GArray *nodes, *ports; /* of indices */
};

/*
 * For these struct selection. A whole switch's ports come alone; any other is followed by its peer.
 */
struct shown shown_new(const struct fabric *fabric, const struct selection *selections,
		       guint count);
void shown_clear(struct shown *shown);
typedef struct shown Shown;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shown, shown_clear)

/* Of a struct shown: a port's row has its settings, peer and counters. */
extern const struct table shown_ports_table;
void write_shown_json(FILE *out, const struct shown *shown);
/*
 * Writes these struct selection as text. Several adapters get a row each, with the plugins' values
 * only if `wants_values`; anything else is written in full.
 */
void write_selections(FILE *out, const struct fabric *fabric, const GArray *selections,
		      bool wants_values);
