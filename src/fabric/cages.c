#include "fabric/cages.h"

#include "fabric/names.h"

#include <string.h>

struct label cage_label(const struct fabric *fabric, uint32_t port)
{
	struct label label = port_panel_label(fabric, port);
	char *slash = strchr(label.text, '/');

	*(slash ? slash : label.text) = '\0';
	return label;
}

struct cage cage_of(const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);
	struct label label = cage_label(fabric, port);
	uint32_t first = port, last = port;

	if (!*label.text || node->type != NODE_SWITCH)
		return (struct cage){ port, port };
	while (first > node->first_port + 1 &&
	       !strcmp(cage_label(fabric, first - 1).text, label.text))
		first--;
	while (last < node->first_port + node->port_count &&
	       !strcmp(cage_label(fabric, last + 1).text, label.text))
		last++;
	return (struct cage){ first, last };
}

uint32_t port_after_move(const struct fabric *fabric, uint32_t port, uint32_t from, uint32_t to)
{
	struct cage source = cage_of(fabric, from), target = cage_of(fabric, to);

	if (source.last - source.first != target.last - target.first ||
	    from - source.first != to - target.first || port < source.first || port > source.last)
		return NONE;
	return target.first + (port - source.first);
}
