#include "trend/light.h"

#include "fabric/lookup.h"
#include "trend/last_known.h"

#include <math.h>

enum {
	MOST_LANES = 8
};

static const char *last_serial(const struct fabric *fabric, uint32_t port)
{
	const struct value *value = last_known_value(fabric, port, VALUE_CABLE_SERIAL);

	return value && value->type == CELL_TEXT ? value->text : NULL;
}

/* A module that was not read counts as the one that was there. */
static bool has_same_module(const struct fabric *older, uint32_t before,
			    const struct fabric *fabric, uint32_t port)
{
	const char *was = last_serial(older, before);
	const char *is = find_text_value(fabric, port, VALUE_CABLE_SERIAL);

	return !was || !is || g_str_equal(was, is);
}

/* A link that is down for a scan or two is still the same link. */
static bool is_same_link(const struct fabric *older, const uint32_t *in_older,
			 const struct fabric *fabric, uint32_t port)
{
	uint32_t before = in_older[port], peer = peer_of(fabric, port);

	if (!last_serial(older, before) || !has_same_module(older, before, fabric, port))
		return false;
	return peer == NONE || peer_of(older, before) == NONE ||
	       (peer_of(older, before) == in_older[peer] &&
		has_same_module(older, in_older[peer], fabric, peer));
}

static void carry_lane(const struct fabric *older, uint32_t before, struct fabric *fabric,
		       uint32_t port, const char *name, const char *best_name)
{
	double best = value_number(find_value(older, before, best_name));
	double last = value_number(find_value(older, before, name));
	double now = value_number(find_value(fabric, port, name));

	/* One high reading could be a glitch, so it takes two in a row to raise the mark. */
	if (isnan(best))
		best = last;
	else if (last > best && now > best)
		best = fmin(last, now);
	if (!isnan(best))
		fabric_set_value(
			fabric, port,
			(struct value){ .name = best_name, .type = CELL_REAL, .real = best });
}

void carry_best_light(const struct fabric *older, struct fabric *fabric)
{
	g_autofree uint32_t *in_older = fabric_match_ports(fabric, older);
	const char *names[MOST_LANES], *best_names[MOST_LANES];

	for (unsigned lane = 0; lane < MOST_LANES; lane++) {
		names[lane] = g_intern_string(label_printf(VALUE_RX_POWER "%u", lane + 1).text);
		best_names[lane] = g_intern_string(label_printf("best_%s", names[lane]).text);
	}
	for_each_port(fabric, port) {
		if (!is_same_link(older, in_older, fabric, port))
			continue;
		keep_last_known(older, in_older[port], fabric, port, VALUE_CABLE_SERIAL);
		for (unsigned lane = 0; lane < MOST_LANES; lane++)
			carry_lane(older, in_older[port], fabric, port, names[lane],
				   best_names[lane]);
	}
}
