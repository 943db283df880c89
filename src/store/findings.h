#pragma once

/* Findings and their ends, to and from the history. Private to this folder. */

#include "store/cursor.h"

#define STORED_END_COLUMNS(prefix)                                                    \
	prefix "guid, " prefix "port, " prefix "name, " prefix "description, " prefix \
	       "label, " prefix "argument, " prefix "cage, " prefix "serial, " prefix "hosts"

#define STORED_END_VALUES "?, ?, ?, ?, ?, ?, ?, ?, ?"

/* Those columns; all empty for NULL. */
void put_stored_end(struct row *row, const struct end *end);
struct end next_end(struct cursor *cursor);

/* Adds a finding from the columns check_name, severity, message, id and action. */
struct finding *next_finding(struct cursor *cursor, GPtrArray *findings);
void next_waiver(struct cursor *cursor, struct finding *finding);
/* From the columns state and note. */
void next_state(struct cursor *cursor, struct finding *finding);

void store_save_findings(struct store *store, const struct run *run);
GPtrArray *store_load_findings(struct store *store, int64_t scan, struct fabric *fabric);
