#pragma once

/* Where a thing is, in terms that hold from one run to the next. */

#include "fabric/fabric.h"

/*
 * One port, or with the number 0 a whole node or host. The GUID and the number identify it, or the
 * name where there is no GUID. The texts are interned, so an end outlives its snapshot.
 */
struct end {
	uint64_t guid;
	unsigned number;
	const char *name, *description; /* NULL until end_describe() */
	const char *label, *argument; /* as port_label() and port_argument() give them */
	const char *cage, *serial; /* or NULL; the serial number is that of its module */
	const char *hosts; /* that a fault here hurts, as a host list; or NULL */
	const char *peer_serial; /* or NULL */
	/* In the snapshot of the run at hand; NONE for what is not there. */
	uint32_t node, port, peer;
	bool precedes_far_end; /* the next end in its list is its cable's, whatever `peer` says */
};

/* A cable, or one end alone. */
struct place {
	const struct end *near;
	const struct end *far; /* or NULL */
};

/* A port of the snapshot at hand, which may not have its names yet. */
struct end end_of_port(uint32_t port);
/* Fills in an end from end_of_port(). It leaves any other as it is. */
void end_describe(struct end *end, const struct fabric *fabric);
/* A host or an adapter's port that is in no snapshot. */
struct end end_named(const char *name, uint64_t guid, unsigned number);

/* Appends the names of its hosts to an array that frees them. */
void end_list_hosts(const struct end *end, GPtrArray *names);

/* For hash tables whose keys are described ends. */
guint end_hash(const void *end);
gboolean end_equal(const void *a, const void *b);

/* Finds ends in a snapshot. */
struct locator {
	const struct fabric *fabric;
	GHashTable *nodes; /* private */
};

void locator_clear(struct locator *locator);
typedef struct locator Locator;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Locator, locator_clear)

/* The port of the locator's snapshot with this GUID and number, or NONE. */
uint32_t locate_port(struct locator *locator, uint64_t guid, unsigned number);
/* Points a described end to the locator's snapshot, and takes the names that it has there. */
void locate_end(struct locator *locator, struct end *end);

/* "leaf0-1 port 5 <-> spine0-0 port 2" */
void append_place(GString *text, struct place place);
/* The cable's serial number, "A and B" if its modules differ, or NULL. Free it. */
char *place_serial(struct place place);
