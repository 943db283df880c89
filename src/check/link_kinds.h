#pragma once

/* What the links of a fabric say about each other's rates. */

#include "fabric/fabric.h"

/* The links between two kinds of device, on ports of one width. */
struct similar_links {
	unsigned count, at_usual_rate;
	struct rate usual;
};

/* Whether a link runs at half its adapter family's rate because the board can do no more. */
enum half_rate_board {
	HALF_RATE_RULED_OUT, /* or the link runs at another rate, or the board is a known one */
	HALF_RATE_POSSIBLE,
	HALF_RATE_LIKELY /* several such boards run at it, and none runs faster */
};

struct link_kinds *link_kinds_new(const struct fabric *fabric);
void link_kinds_free(struct link_kinds *kinds);
typedef struct link_kinds LinkKinds;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkKinds, link_kinds_free)

struct similar_links similar_links(const struct link_kinds *kinds, uint32_t port);
/* Whether the link may be on a split port, and others between such devices are. */
bool is_likely_split(const struct link_kinds *kinds, uint32_t port);
enum half_rate_board half_rate_board(const struct link_kinds *kinds, uint32_t port);
