#include "model.h"

#include <string.h>

enum {
	UNSUPPORTED = 0x0c,
	BAD_VALUE = 0x1c
};

struct model *model_new(void)
{
	struct model *model = g_new0(struct model, 1);

	model->nodes = g_ptr_array_new_with_free_func(g_free);
	model->next_lid = 1;
	return model;
}

void model_free(struct model *model)
{
	g_ptr_array_unref(model->nodes);
	g_free(model);
}

struct model_node *model_add(struct model *model, bool is_switch, unsigned port_count)
{
	struct model_node *node = g_new0(struct model_node, 1);

	node->index = model->nodes->len;
	g_snprintf(node->name, sizeof(node->name), "node%u", node->index);
	node->guid = 0x0002c90000000000 + 0x100 * (uint64_t)node->index;
	node->is_switch = is_switch;
	node->port_count = port_count;
	node->lid = model->next_lid;
	node->told_port_count = node->told_local_port = node->told_type = -1;
	model->next_lid += is_switch ? 1 : port_count;
	g_ptr_array_add(model->nodes, node);
	return node;
}

void model_connect(struct model_node *a, unsigned a_port, struct model_node *b, unsigned b_port)
{
	a->ports[a_port] = (struct model_port){ .peer = b, .peer_port = b_port };
	b->ports[b_port] = (struct model_port){ .peer = a, .peer_port = a_port };
}

void model_unplug(struct model_node *node, unsigned port)
{
	struct model_node *peer = node->ports[port].peer;

	peer->ports[node->ports[port].peer_port].peer = NULL;
	node->ports[port].peer = NULL;
	node->state_changed = peer->state_changed = true;
}

struct model_node *model_find(const struct model *model, const char *name)
{
	for (unsigned i = 0; i < model->nodes->len; i++)
		if (!strcmp(model_node(model, i)->name, name))
			return model_node(model, i);
	g_error("no node is called '%s'", name);
}

static struct model_node *named(struct model_node *node, const char *kind, unsigned number)
{
	g_snprintf(node->name, sizeof(node->name), "%s%u", kind, number);
	return node;
}

struct model *model_fat_tree(unsigned size)
{
	struct model *model = model_new();
	unsigned hosts = size * size;

	for (unsigned i = 0; i < hosts; i++)
		named(model_add(model, false, 1), "host", i);
	for (unsigned i = 0; i < size; i++)
		named(model_add(model, true, 2 * size), "spine", i);
	for (unsigned i = 0; i < size; i++) {
		struct model_node *leaf = named(model_add(model, true, 2 * size), "leaf", i);

		for (unsigned j = 0; j < size; j++) {
			model_connect(leaf, j + 1, model_node(model, i * size + j), 1);
			model_connect(leaf, size + j + 1, model_node(model, hosts + j), i + 1);
		}
	}
	return model;
}

/* A random free port, or 0. */
static unsigned free_port(const struct model_node *node, GRand *random)
{
	unsigned start = g_rand_int_range(random, 0, (int)node->port_count);

	for (unsigned i = 0; i < node->port_count; i++)
		if (!node->ports[(start + i) % node->port_count + 1].peer)
			return (start + i) % node->port_count + 1;
	return 0;
}

static bool connect_anywhere(struct model_node *a, struct model_node *b, GRand *random)
{
	unsigned a_port = free_port(a, random), b_port = free_port(b, random);

	if (!a_port || !b_port || (a == b && a_port == b_port))
		return false;
	model_connect(a, a_port, b, b_port);
	return true;
}

struct model *model_random(GRand *random)
{
	static const unsigned port_counts[] = { 6, 8, 8, 8, 36, 254 };
	struct model *model = model_new();
	struct model_node *home = model_add(model, false, 2);
	int switches = g_rand_int_range(random, 1, 20);

	for (int i = 0; i < switches; i++) {
		struct model_node *node =
			model_add(model, true, port_counts[g_rand_int_range(random, 0, 6)]);

		if (!i)
			model_connect(home, 1, node, free_port(node, random));
		while (i && !connect_anywhere(node,
					      model_node(model, g_rand_int_range(random, 1, i + 1)),
					      random))
			;
	}
	for (int extra = g_rand_int_range(random, 0, 4 * switches); extra; extra--) {
		struct model_node *a = model_node(model, g_rand_int_range(random, 1, switches + 1));
		struct model_node *b = model_node(model, g_rand_int_range(random, 0, switches + 1));

		if (g_rand_boolean(random) || !free_port(a, random)) {
			connect_anywhere(a, b, random);
			continue;
		}

		struct model_node *host = model_add(model, false, g_rand_int_range(random, 1, 3));

		connect_anywhere(a, host, random);
		if (b != home)
			connect_anywhere(b, host, random);
	}
	return model;
}

static void put(uint8_t *data, unsigned offset, unsigned bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		data[offset + bytes] = value & 0xff;
}

static unsigned told(int lie, unsigned truth)
{
	return lie < 0 ? truth : (unsigned)lie;
}

static void node_info(struct model_node *node, unsigned entry, uint8_t *data)
{
	node->guid += (uint64_t)node->guid_changes << 32;
	data[2] = told(node->told_type, node->is_switch ? 2 : 1);
	data[3] = told(node->told_port_count, node->port_count);
	put(data, 4, 8, node->guid);
	put(data, 12, 8, node->guid);
	put(data, 20, 8, node->guid + (node->is_switch ? 0 : entry));
	put(data, 30, 2, node->is_switch ? 0xd2f0 : 0x101b);
	data[36] = told(node->told_local_port, entry);
	put(data, 37, 3, 0x2c9);
}

static void port_info(const struct model_node *node, unsigned entry, unsigned port, uint8_t *data)
{
	bool up = !port || node->ports[port].peer;

	if (!port || !node->is_switch) {
		put(data, 16, 2, node->lid + (port ? port - 1 : 0));
		put(data, 18, 2, 1);
		put(data, 20, 4, 0x4000 | (!node->index && port == 1 ? 2 : 0));
	}
	data[28] = entry;
	data[29] = data[30] = 3; /* 1x and 4x */
	data[31] = 2;
	data[32] = 0x70 | (up ? 4 : 1);
	data[33] = up ? 0x50 : 0x20;
	data[35] = 0x47;
	data[36] = 0x50;
	data[43] = 0x40;
	data[62] = 0x47; /* HDR */
	data[63] = 7;
}

unsigned model_answer_smp(const struct model *model, struct model_node *node, unsigned entry,
			  unsigned attribute, unsigned modifier, uint8_t *data)
{
	switch (attribute) {
	case 0x10:
		g_strlcpy((char *)data, node->name, 64);
		return 0;
	case 0x11:
		node_info(node, entry, data);
		return 0;
	case 0x12:
		data[11] = node->state_changed << 2;
		return node->is_switch ? 0 : UNSUPPORTED;
	case 0x15:
		if (modifier > node->port_count)
			return BAD_VALUE;
		port_info(node, entry, modifier || node->is_switch ? modifier : entry, data);
		return 0;
	case 0x16:
		put(data, 0, 2, node->is_limited_member ? 0x7fff : 0xffff);
		return 0;
	case 0x20:
		data[20] = 3; /* master */
		return 0;
	default:
		return UNSUPPORTED;
	}
}

unsigned model_answer_performance(struct model_node *node, unsigned attribute, uint8_t *data)
{
	unsigned port = data[1], symbol_errors = 0, rcv_errors = 0;

	if (node->forgets_port_select)
		data[1] = 0;
	switch (attribute) {
	case 0x01:
		put(data, 2, 2, 0x1200 | (node->is_switch ? 0x100 : 0));
		put(data, 4, 4, 2 << 5);
		return 0;
	case 0x12:
		for (unsigned i = 1; i <= node->port_count; i++) {
			if (port != i && port != 0xff)
				continue;
			symbol_errors += node->ports[i].symbol_errors;
			rcv_errors += node->ports[i].rcv_errors;
		}
		put(data, 4, 2, MIN(symbol_errors, 0xffff));
		put(data, 8, 2, MIN(rcv_errors, 0xffff));
		put(data, 24, 4, 7);
		return 0;
	case 0x1d:
		node->wide_queries++;
		/* The data count tells whose answer this is. */
		put(data, 8, 8, node->index * 1000 + port);
		put(data, 96, 8, node->ports[port].wide_rcv_errors);
		return node->refuses_wide_counters ? UNSUPPORTED : 0;
	default:
		return UNSUPPORTED;
	}
}
