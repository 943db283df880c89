#pragma once

/* Finds the columns of a point-to-point cabling plan by their headings. */

#include "base/workbook.h"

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
	/* The Cable Validation Tool's two P2P forms. */
	bool counts_adapters, is_for_ethernet;
};

/* Fills `columns` from a row. Returns whether it gives each end a port, and a device or GUID. */
bool read_plan_headings(const struct sheet_row *row, struct plan_columns *columns);
/* The same for a row of a sheet, which may be the lower row of a heading of two. */
bool find_plan_columns(const struct sheet *sheet, guint index, struct plan_columns *columns);
/* Looks for such a row near the top. */
bool find_first_plan_header(const struct sheet *sheet, guint *index, struct plan_columns *columns);
/*
 * Returns the headings that are not known, as "'Rack U', 'Notes'", if a row looks like a header;
 * else NULL. The caller frees it.
 */
char *list_unknown_headings(const struct sheet *sheet);
