#include "check/orders.h"

#include "fabric/cages.h"

/* "33 (cage 17/1)" */
static struct label number_label(const struct fabric *fabric, uint32_t port)
{
	struct label cage = port_panel_label(fabric, port);

	return label_printf(*cage.text ? "%u (cage %s)" : "%u%s", port_at(fabric, port)->number,
			    cage.text);
}

struct long_label plug_label(const struct fabric *fabric, uint32_t port, bool is_module,
			     bool with_node)
{
	struct long_label label = { "" };

	if (with_node && !is_module)
		return port_label(fabric, port);
	if (with_node) {
		label = node_label(node_of(fabric, port));
		g_strlcat(label.text, " cage ", sizeof(label.text));
	}
	g_strlcat(label.text, (is_module ? cage_label : number_label)(fabric, port).text,
		  sizeof(label.text));
	return label;
}

void order_swap(struct finding *finding, const struct fabric *fabric, struct move move,
		bool of_modules)
{
	uint32_t x = MIN(move.from, move.to), y = MAX(move.from, move.to);
	bool spans_nodes = !share_node(fabric, x, y);
	struct long_label a = plug_label(fabric, x, of_modules, spans_nodes);
	struct long_label b = plug_label(fabric, y, of_modules, spans_nodes);

	if (spans_nodes)
		finding_set_action(finding, "swap the %s in %s and %s",
				   of_modules ? "modules" : "cables", a.text, b.text);
	else
		finding_set_action(finding, "swap %s %s and %s of %s",
				   of_modules ? "cages" : "the cables in ports", a.text, b.text,
				   node_label(node_of(fabric, x)).text);
}

void order_rotation(struct finding *finding, const struct fabric *fabric, const GArray *ring,
		    bool of_modules)
{
	g_autoptr(GString) steps = g_string_new(NULL);
	const char *things = of_modules ? "modules" : "cables";
	uint32_t first = move_at(ring, 0).from;
	bool spans_nodes = false;

	for (guint i = 0; i < ring->len; i++)
		spans_nodes |= !share_node(fabric, move_at(ring, i).from, first);
	for (guint i = 0; i < ring->len; i++)
		g_string_append_printf(
			steps, "%s%s to %s", i ? ", " : "",
			plug_label(fabric, move_at(ring, i).from, of_modules, spans_nodes).text,
			plug_label(fabric, move_at(ring, i).to, of_modules, spans_nodes).text);
	if (spans_nodes)
		finding_set_action(finding, "move the %s from %s", things, steps->str);
	else
		finding_set_action(finding, "on %s, move the %s from %s %s",
				   node_label(node_of(fabric, first)).text, things,
				   of_modules ? "cage" : "port", steps->str);
}

static void append_move(GString *action, const struct fabric *fabric, struct move move,
			bool is_module)
{
	if (share_node(fabric, move.from, move.to))
		g_string_append_printf(action, " from %s %s to %s of %s",
				       is_module ? "cage" : "port",
				       plug_label(fabric, move.from, is_module, false).text,
				       plug_label(fabric, move.to, is_module, false).text,
				       node_label(node_of(fabric, move.to)).text);
	else
		g_string_append_printf(action, " from %s to %s",
				       plug_label(fabric, move.from, is_module, true).text,
				       plug_label(fabric, move.to, is_module, true).text);
}

/* Says where the cables lead that are in the way, if any are. */
static void append_occupants(GString *action, const struct fabric *fabric, uint32_t target,
			     bool is_module, bool with_node)
{
	struct cage cage = is_module ? cage_of(fabric, target) : (struct cage){ target, target };
	g_autoptr(GString) peers = g_string_new(NULL);
	unsigned count = 0;

	for (uint32_t port = cage.first; port <= cage.last; port++) {
		uint32_t peer = peer_of(fabric, port);

		if (peer != NONE || port_is_up(port_at(fabric, port)))
			g_string_append_printf(peers, "%s%s", count++ ? " and " : "",
					       peer == NONE ? "a device that does not answer"
							    : port_label(fabric, peer).text);
	}
	if (count)
		g_string_append_printf(
			action, "; %s%s now holds the cable%s to %s, which must come out first",
			with_node   ? ""
			: is_module ? "cage "
				    : "port ",
			plug_label(fabric, target, is_module, with_node).text, plural_s(count),
			peers->str);
}

void order_move(struct finding *finding, const struct fabric *fabric, struct move near,
		struct move far, bool is_module)
{
	g_autoptr(GString) action = g_string_new(is_module ? "move the module" : "move this cable");
	bool moves_both = far.from != far.to;

	append_move(action, fabric, near, is_module);
	if (moves_both) {
		g_string_append(action, is_module ? ", and the one at the other end"
						  : ", and its other end");
		append_move(action, fabric, far, is_module);
	}
	append_occupants(action, fabric, near.to, is_module,
			 moves_both || !share_node(fabric, near.from, near.to));
	if (moves_both)
		append_occupants(action, fabric, far.to, is_module, true);
	finding_set_action(finding, "%s", action->str);
	finding_add_text(finding, "actual", plug_label(fabric, near.from, is_module, true).text);
	finding_add_text(finding, "expected", plug_label(fabric, near.to, is_module, true).text);
}
