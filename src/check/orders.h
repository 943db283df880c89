#pragma once

/*
 * The wording of work orders. Each is for single cables, or for the whole modules that hold them.
 */

#include "check/check.h"
#include "fabric/names.h"

/* A cable's end that is in the wrong port. */
struct move {
	uint32_t from, to;
};

static inline struct move move_at(const GArray *moves, guint index)
{
	return g_array_index(moves, struct move, index);
}

static inline bool share_node(const struct fabric *fabric, uint32_t a, uint32_t b)
{
	return port_at(fabric, a)->node == port_at(fabric, b)->node;
}

/* Names a port, or its whole cage, with or without its node. */
struct long_label plug_label(const struct fabric *fabric, uint32_t port, bool is_module,
			     bool with_node);

/* These set the finding's next step. */
void order_swap(struct finding *finding, const struct fabric *fabric, struct move move,
		bool of_modules);
/* `ring` holds moves, each to the port that the next one leaves. */
void order_rotation(struct finding *finding, const struct fabric *fabric, const GArray *ring,
		    bool of_modules);
/* `far` is the move of the other end, which may be where it belongs. Also adds evidence. */
void order_move(struct finding *finding, const struct fabric *fabric, struct move near,
		struct move far, bool is_module);
