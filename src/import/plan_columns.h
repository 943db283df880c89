#pragma once

/* Finds the columns of a point-to-point cabling plan by their headings. */

#include <glib.h>
#include <stdbool.h>

enum plan_field {
	/* Each end of a cable has these. */
	FIELD_DEVICE,
	FIELD_PORT,
	FIELD_GUID,
	FIELD_RACK,
	FIELD_LOCATION,
	/* The cable has these, as side 0. */
	FIELD_SPEED,
	FIELD_WIDTH,
	FIELD_LABEL,
	FIELD_TYPE,
	FIELD_INTERNAL,
	FIELD_COUNT,
};

struct plan_columns {
	int at[FIELD_COUNT][2]; /* by field and side; -1 if there is none */
};

/*
 * Fills `columns` from a row. Returns whether the row is a header: one that gives each end a port,
 * and a device or GUID.
 */
bool find_plan_columns(const GPtrArray *row, struct plan_columns *columns);
/*
 * Returns the headings that are not known, as "'Rack U', 'Notes'", if the row looks like a header;
 * else NULL. The caller frees it.
 */
char *list_unknown_headings(const GPtrArray *row);
