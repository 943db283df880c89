#include "finding/place.h"

#include "base/host_list.h"
#include "base/intern.h"
#include "fabric/hosts.h"
#include "fabric/names.h"
#include "fabric/planes.h"
#include "fabric/values.h"

struct end end_of_port(uint32_t port)
{
	return (struct end){ .node = NONE, .port = port, .peer = NONE };
}

/* An adapter's own, or those cabled to a switch's port or, for port 0, to any. */
static const char *hosts_at(const struct fabric *fabric, uint32_t port)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (!on_switch(fabric, port)) {
		g_autofree char *name = plain_host_name(node_of(fabric, port));

		return intern_text(name);
	}
	for_each_port_of(fabric, port_at(fabric, port)->node, own) {
		uint32_t plane = own == port || !port_at(fabric, port)->number
					 ? linked_plane(fabric, own)
					 : NONE;
		char *name = plane != NONE
				     ? plain_host_name(node_of(fabric, peer_of(fabric, plane)))
				     : NULL;

		if (name)
			g_ptr_array_add(names, name);
	}

	g_autofree char *list = names->len ? host_list_compress(names) : NULL;

	return intern_text(list);
}

void end_describe(struct end *end, const struct fabric *fabric)
{
	if (end->name)
		return;

	const struct port *port = port_at(fabric, end->port);
	const struct node *node = node_at(fabric, port->node);
	struct label cage = port_panel_label(fabric, end->port);

	end->guid = node->guid;
	end->number = port->number;
	end->name = intern_text(node->name);
	end->description = intern_text(node->description);
	end->label = intern_text(port_label(fabric, end->port).text);
	end->argument = intern_text(port_argument(fabric, end->port).text);
	end->cage = *cage.text ? intern_text(cage.text) : NULL;
	end->serial = intern_text(find_text_value(fabric, end->port, VALUE_CABLE_SERIAL));
	end->peer_serial = intern_text(find_text_value(fabric, port->peer, VALUE_CABLE_SERIAL));
	end->hosts = end->hosts ?: hosts_at(fabric, end->port);
	end->node = port->node;
	end->peer = port->peer;
}

struct end end_named(const char *name, uint64_t guid, unsigned number)
{
	g_autofree char *label = g_strdup_printf("%s port %u", name, number);
	g_autofree char *argument = g_strdup_printf("%s:%u", name, number);
	g_autofree char *host = host_name_in(name);
	struct end end = end_of_port(NONE);

	end.guid = guid;
	end.number = number;
	end.name = end.description = intern_text(name);
	end.label = number ? intern_text(label) : end.name;
	end.argument = intern_text(argument);
	end.hosts = intern_text(host);
	return end;
}

void end_list_hosts(const struct end *end, GPtrArray *names)
{
	if (end->hosts)
		host_list_expand(end->hosts, names, NULL);
}

guint end_hash(const void *key)
{
	const struct end *end = key;

	return 257 * (end->guid ? g_int64_hash(&end->guid) : g_direct_hash(end->name)) +
	       end->number;
}

gboolean end_equal(const void *left, const void *right)
{
	const struct end *a = left, *b = right;

	return a->guid == b->guid && a->number == b->number && (a->guid || a->name == b->name);
}

void locator_clear(struct locator *locator)
{
	g_clear_pointer(&locator->nodes, g_hash_table_unref);
}

uint32_t locate_port(struct locator *locator, uint64_t guid, unsigned number)
{
	const struct fabric *fabric = locator->fabric;

	if (!locator->nodes) {
		locator->nodes = g_hash_table_new(g_int64_hash, g_int64_equal);
		/* Backwards, so that the first of several clones stands. */
		for (uint32_t node = fabric->nodes->len; node--;)
			g_hash_table_insert(locator->nodes, &node_at(fabric, node)->guid,
					    node_at(fabric, node));
	}

	const struct node *node = guid ? g_hash_table_lookup(locator->nodes, &guid) : NULL;

	return node && number <= node->port_count ? node->first_port + number : NONE;
}

void locate_end(struct locator *locator, struct end *end)
{
	struct end found = end_of_port(locate_port(locator, end->guid, end->number));

	end->node = end->port = end->peer = NONE;
	if (found.port == NONE)
		return;
	end_describe(&found, locator->fabric);
	/* Most scans do not read the modules. */
	found.serial = found.serial ?: end->serial;
	found.hosts = found.hosts ?: end->hosts;
	found.precedes_far_end = end->precedes_far_end;
	*end = found;
}

void append_place(GString *text, struct place place)
{
	g_string_append(text, place.near->label);
	if (place.far)
		g_string_append_printf(text, " <-> %s", place.far->label);
}

char *place_serial(struct place place)
{
	const char *near = place.near->serial;
	const char *far = place.far ? place.far->serial : place.near->peer_serial;

	return near && far && near != far ? g_strconcat(near, " and ", far, NULL)
					  : g_strdup(near ?: far);
}
