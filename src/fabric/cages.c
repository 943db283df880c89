#include "fabric/cages.h"

#include "fabric/devices.h"
#include "fabric/names.h"
#include "fabric/planes.h"

#include <string.h>

enum split port_split(const struct fabric *fabric, uint32_t index)
{
	const struct node *node = node_of(fabric, index);
	const struct port *port = port_at(fabric, index);

	if (!is_in_split_mode(node) || !port->number || port->number > 2 * family_of(node)->ports)
		return SPLIT_NO;
	if (port->peer != NONE && port->rate.lanes >= FULL_LANES)
		return SPLIT_NO;
	if (port->number % 2 == 0 || peer_of(fabric, index + 1) != NONE)
		return SPLIT_YES;
	if (!port->supported.widths)
		return SPLIT_UNKNOWN;
	return port->supported.widths >> FULL_LANES ? SPLIT_NO : SPLIT_YES;
}

/* Which cage a director's chip leads to depends on its board. */
static bool is_in_director(const struct node *node)
{
	struct switch_description parts;

	return parse_switch_description(node->description, &parts) && strchr(parts.board, '/');
}

/* The cage; the port within a twin cage; and with `as_half`, the half of a split port. */
static struct label position_label(const struct fabric *fabric, uint32_t port, bool as_half)
{
	const struct node *node = node_of(fabric, port);
	const struct device_family *family = node->type == NODE_SWITCH ? family_of(node) : NULL;
	unsigned number = port_at(fabric, port)->number, step = is_in_split_mode(node) ? 2 : 1;

	if (node->plane && plane_of(fabric, port))
		return label_printf("sw%up%u", (number + 1) / 2, (number - 1) % 2 + 1);
	if (!family || !family->can_split || node->port_count < family->ports || !number ||
	    number > step * family->ports || (step == 2 && is_in_director(node)))
		return (struct label){ "" };

	unsigned whole = (number - 1) / step, half = (number - 1) % step;
	unsigned per_cage = family->ports / family->cages;
	struct label label =
		per_cage == 1 ? label_printf("%u", whole + 1)
			      : label_printf("%u/%u", whole / per_cage + 1, whole % per_cage + 1);

	return step == 2 && (as_half || half) ? label_printf("%s/%u", label.text, half + 1) : label;
}

struct label label_by_number(const struct fabric *fabric, uint32_t port)
{
	return position_label(fabric, port, port_split(fabric, port) != SPLIT_NO);
}

uint32_t port_by_label(const struct fabric *fabric, uint32_t node, const char *text)
{
	if (!*text)
		return NONE;
	for_each_port_of(fabric, node, port)
		if (g_str_equal(text, port_panel_label(fabric, port).text))
			return port;
	for_each_port_of(fabric, node, port)
		if (g_str_equal(text, position_label(fabric, port, false).text) ||
		    g_str_equal(text, position_label(fabric, port, true).text))
			return port;
	return NONE;
}

uint32_t port_by_chip_label(const struct fabric *fabric, uint32_t node, const char *text)
{
	if (!g_str_has_prefix(text, "1/"))
		return NONE;

	uint32_t port = port_by_label(fabric, node, text + 2);
	guint64 number;

	/* On a switch with plain numbers, "1/17" is port 17. */
	if (port == NONE && !is_in_split_mode(node_at(fabric, node)) &&
	    g_ascii_string_to_unsigned(text + 2, 10, 1, node_at(fabric, node)->port_count, &number,
				       NULL) &&
	    !*port_panel_label(fabric, port_index(fabric, node, 1)).text)
		return port_index(fabric, node, number);
	return port;
}

struct label cage_label(const struct fabric *fabric, uint32_t port)
{
	struct label label = port_panel_label(fabric, port);
	char *rest = strchr(label.text, g_str_has_prefix(label.text, "sw") ? 'p' : '/');

	*(rest ?: label.text) = '\0';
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
