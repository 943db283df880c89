#include "run/trace.h"

#include "base/error.h"
#include "fabric/lookup.h"
#include "fabric/names.h"

#include <string.h>

static bool find_endpoint(const struct fabric *fabric, const char *text, struct trace_end *endpoint,
			  GError **error)
{
	enum {
		GUID_DIGITS = 16
	};
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));

	if (!fabric_select(fabric, text, selections, error))
		return false;

	struct selection chosen = g_array_index(selections, struct selection, 0);
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2) || strlen(text) == GUID_DIGITS;
	char *rest;
	guint64 number = g_ascii_strtoull(text, &rest, is_hex ? 16 : 10);

	if (selections->len > 1)
		return fail(error, "'%s' is %u nodes; name one, such as '%s'", text,
			    selections->len,
			    node_at(fabric, chosen.node)->name_is_shared
				    ? guid_label(node_at(fabric, chosen.node)->guid).text
				    : node_at(fabric, chosen.node)->name);
	endpoint->port = chosen.port == NONE ? node_main_port(fabric, chosen.node)
					     : end_port_of(fabric, chosen.port);
	endpoint->lid = lid_of(fabric, endpoint->port);
	/* A port's own GUID or LID picks that port, and under an LMC that very LID. */
	for (unsigned i = 0; number && !*rest && i <= node_at(fabric, chosen.node)->port_count;
	     i++) {
		const struct port *port = port_at(fabric, port_index(fabric, chosen.node, i));

		if (port->lid && number >= port->lid && number < port->lid + (1U << port->lmc))
			*endpoint =
				(struct trace_end){ port_index(fabric, chosen.node, i), number };
		else if (port->guid == number)
			*endpoint =
				(struct trace_end){ port_index(fabric, chosen.node, i), port->lid };
	}
	return is_unicast_lid(endpoint->lid) ||
	       fail(error, "%s has no LID, so nothing is routed to it",
		    port_label(fabric, endpoint->port).text);
}

/* Live, each switch on the way is asked for the one block that holds the LID. */
static bool follow(struct wire *wire, struct fabric *fabric, struct direction *direction,
		   GError **error)
{
	for (uint32_t asked = NONE;;) {
		direction->path = path_trace(fabric, direction->from.port, direction->to.port,
					     direction->to.lid);
		if (!wire || direction->path.fate != FATE_UNKNOWN || direction->path.last == asked)
			return true;
		asked = direction->path.last;
		if (!wire_read_route(wire, fabric, port_at(fabric, asked)->node, direction->to.lid,
				     error))
			return false;
		path_clear(&direction->path);
	}
}

/* By port: both ends of each link on the way. Free it. */
static bool *mark_ports(const struct trace *trace)
{
	bool *marks = g_new0(bool, trace->fabric->ports->len);

	for (const struct direction *direction = trace->directions; direction->name; direction++)
		for (guint hop = 0; hop < direction->path.exits->len; hop++)
			mark_link(trace->fabric, path_exit_at(&direction->path, hop), marks);
	return marks;
}

bool trace_between(struct trace *trace, struct wire *wire, struct fabric *fabric, const char *from,
		   const char *to, GError **error)
{
	struct trace_end source = { 0 }, destination = { 0 };

	if (!find_endpoint(fabric, from, &source, error) ||
	    !find_endpoint(fabric, to, &destination, error))
		return false;
	if (source.port == destination.port)
		return fail(error, "the source and the destination are the same port, %s",
			    port_label(fabric, source.port).text);
	if (!wire && !(fabric->topics & TOPIC_BIT(TOPIC_ROUTING)))
		return fail(error,
			    "%s has no forwarding tables; add them with a second --from, or store "
			    "them with 'scan --routing'",
			    fabric->source);
	*trace = (struct trace){ fabric,
				 { { "forward", source, destination, { 0 } },
				   { "back", destination, source, { 0 } } } };
	if (!follow(wire, fabric, &trace->directions[0], error) ||
	    !follow(wire, fabric, &trace->directions[1], error))
		return false;

	g_autofree bool *ports = mark_ports(trace);

	return !wire || wire_read_counters(wire, fabric, ports, 0, error);
}

enum severity trace_verdict(const struct trace *trace)
{
	g_autofree bool *ports = mark_ports(trace);
	bool is_unknown = false;

	for (const struct direction *direction = trace->directions; direction->name; direction++) {
		if (direction->path.fate != FATE_DELIVERED && direction->path.fate != FATE_UNKNOWN)
			return SEVERITY_ERROR;
		is_unknown |= direction->path.fate == FATE_UNKNOWN;
	}
	for_each_port(trace->fabric, port)
		is_unknown |=
			ports[port] && counters_of(trace->fabric, port)->reading > READING_REFUSED;
	return is_unknown ? SEVERITY_WARNING : SEVERITY_INFO;
}

void trace_clear(struct trace *trace)
{
	for (struct direction *direction = trace->directions; direction->name; direction++)
		path_clear(&direction->path);
}
