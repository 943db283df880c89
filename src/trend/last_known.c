#include "trend/last_known.h"

#include "fabric/lookup.h"

#include <string.h>

static struct label kept_name(const char *name)
{
	return label_printf("last_%s", name);
}

const struct value *last_known_value(const struct fabric *fabric, uint32_t port, const char *name)
{
	return find_value(fabric, port, name) ?: find_value(fabric, port, kept_name(name).text);
}

void keep_last_known(const struct fabric *older, uint32_t before, struct fabric *fabric,
		     uint32_t port, const char *name)
{
	const struct value *last =
		find_value(fabric, port, name) ? NULL : last_known_value(older, before, name);

	if (!last)
		return;

	struct value kept = *last;

	kept.name = g_intern_string(kept_name(name).text);
	if (kept.type == CELL_TEXT)
		kept.text = fabric_intern(fabric, last->text, strlen(last->text));
	fabric_set_value(fabric, port, kept);
}

void keep_fitted_parts(const struct fabric *older, struct fabric *fabric)
{
	g_autofree uint32_t *in_older = fabric_match_ports(fabric, older);

	for_each_node(fabric, node) {
		uint32_t port = node_at(fabric, node)->first_port;

		if (!on_switch(fabric, port))
			continue;
		keep_last_known(older, in_older[port], fabric, port, VALUE_FANS);
		keep_last_known(older, in_older[port], fabric, port, VALUE_SUPPLIES);
	}
}
