#pragma once

/*
 * A snapshot while a file is being read, in which a node may be mentioned before it is described.
 */

#include "fabric/values.h"

struct draft_port {
	struct port facts;
	struct draft_node *peer;
	unsigned peer_number;
	unsigned line; /* where its link was first given */
	bool is_listed; /* the file gives the link from this end */
	bool has_silent_peer;
	struct counters *counters, *rises;
	struct manager *manager;
	GByteArray *pkeys; /* or NULL; big-endian, without gaps */
	bool leads_to_clone; /* to one of several nodes with one GUID, so its link is left out */
};

struct draft_value {
	const struct draft_node *node;
	unsigned number;
	struct value value; /* its text is in draft.strings */
};

struct draft_node {
	struct node facts; /* its texts are in draft.strings */
	GArray *ports;
	unsigned line; /* where it was described, or else first mentioned */
	bool is_described;
	uint8_t *adaptive_info; /* or NULL; a switch's ARInfo */
	uint32_t index;
	unsigned counted_ports; /* its share of draft.port_total */
};

struct draft {
	const char *path;
	GPtrArray *nodes;
	GHashTable *by_id;
	size_t port_total;
	GArray *values; /* of struct draft_value */
	GStringChunk *strings;
	struct draft_node *origin;
	unsigned origin_port;
	uint32_t topics;
	int64_t time_us; /* or 0 */
	double rise_seconds; /* over which the ports' `rises` were measured; 0 if there are none */
	unsigned pause_seconds; /* what the run was told to wait between two samples, or 0 */
	char *shortfall;
};

struct draft *draft_new(const char *path);
void draft_free(struct draft *draft);
typedef struct draft Draft;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Sets an error that names the file and the line, and returns false. */
bool draft_fail(const struct draft *draft, unsigned line, GError **error, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
/* Records that the file is incomplete at this line. Reading goes on. */
void draft_note_shortfall(struct draft *draft, unsigned line, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Returns the node that the file calls `id`, and makes it if it is new. The draft owns it. */
struct draft_node *draft_node(struct draft *draft, const char *id, unsigned line);
struct draft_node *draft_find(const struct draft *draft, const char *id);
/* Like draft_node(), for formats that know an adapter only by the GUIDs of its ports. */
struct draft_node *draft_adapter(struct draft *draft, uint64_t port_guid, unsigned number,
				 const char *description, unsigned line);
/* Returns a copy of the text that lives as long as the draft. */
const char *draft_text(struct draft *draft, const char *text);
/*
 * Returns a node's port, or NULL for a number that no port can have. The pointer is valid until the
 * next call for the same node.
 */
struct draft_port *draft_port(struct draft_node *node, unsigned number);
/* Joins two ports. Fails if one cannot exist, or is known to lead elsewhere. */
bool draft_link(struct draft *draft, struct draft_node *a, unsigned a_port, struct draft_node *b,
		unsigned b_port, unsigned line, GError **error);
/* Counts the node's ports as they are now. Fails if the draft has too many nodes or ports. */
bool draft_admit(struct draft *draft, struct draft_node *node, GError **error);
bool ports_are_within_limit(const char *path, size_t count, GError **error);
/* For formats that give each link from both ends: notes as a shortfall one that is not. */
void draft_expect_both_ends(struct draft *draft);
/* Notes as a shortfall the first node that was only mentioned. */
void draft_expect_all_described(struct draft *draft);

/*
 * Returns the snapshot, which the caller frees. With `before_rises`, its counters are those of
 * `rise_seconds` earlier.
 */
struct fabric *draft_build(const struct draft *draft, bool before_rises);
