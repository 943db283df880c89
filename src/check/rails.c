/*
 * In a rail-optimised fabric each leaf takes the same adapter of every host. This finds adapters
 * that have changed places. A host that only numbers its adapters otherwise is sound.
 */
#include "check/check.h"

#include "fabric/hosts.h"
#include "fabric/names.h"
#include "fabric/values.h"

#include <string.h>

enum {
	FEWEST_HOSTS = 4,
	RAIL_PERCENT = 75
};

/* Returns what tells the adapter at this port from the others of its host, or NULL. */
typedef const char *adapter_id(const struct fabric *fabric, uint32_t port);

/* The fabric's rails, by one way to tell adapters apart. */
struct rails {
	const struct fabric *fabric;
	adapter_id *id_of;
	const char **of_leaf; /* for each node: the ID that most of its hosts have there, or NULL */
	GHashTable *ids; /* of all rails; empty if the fabric is not built of rails */
};

/* "mlx5_0" of "node01 mlx5_0". */
static const char *device_name(const struct fabric *fabric, uint32_t port)
{
	const struct node *adapter = node_of(fabric, port);
	const char *blank = adapter->name_is_shared ? NULL : strrchr(adapter->name, ' ');

	return blank ? blank + 1 : NULL;
}

static const char *pci_address(const struct fabric *fabric, uint32_t port)
{
	return find_text_value(fabric, port, VALUE_PCI_ADDRESS);
}

static const char *id_behind(const struct rails *rails, uint32_t port)
{
	const struct fabric *fabric = rails->fabric;

	return leads_to_host(fabric, port) ? rails->id_of(fabric, peer_of(fabric, port)) : NULL;
}

/* The ID that most of this leaf's hosts have there, or NULL. `*hosts` counts those with one. */
static const char *elect_rail(const struct rails *rails, uint32_t node, unsigned *hosts)
{
	const char *candidate = NULL;
	unsigned lead = 0, count = 0;

	*hosts = 0;
	for_each_port_of(rails->fabric, node, port) { /* Boyer and Moore's majority vote */
		const char *id = id_behind(rails, port);

		if (!id)
			continue;
		++*hosts;
		if (!lead)
			candidate = id;
		lead += strcmp(id, candidate) != 0 ? -1 : 1;
	}
	for_each_port_of(rails->fabric, node, port)
		count += candidate && !g_strcmp0(id_behind(rails, port), candidate);
	return *hosts >= FEWEST_HOSTS && 100 * count >= RAIL_PERCENT * *hosts ? candidate : NULL;
}

static struct rails find_rails(const struct run *run, adapter_id *id_of)
{
	struct rails rails = { run->fabric, id_of, g_new0(const char *, run->fabric->nodes->len),
			       g_hash_table_new(g_str_hash, g_str_equal) };
	unsigned leaves = 0, railed = 0, hosts;

	for_each_node(run->fabric, node) {
		if (run->analysis->shape->tier_of[node] != 1)
			continue;
		rails.of_leaf[node] = elect_rail(&rails, node, &hosts);
		leaves += hosts >= FEWEST_HOSTS;
		if (rails.of_leaf[node] && ++railed)
			g_hash_table_add(rails.ids, (char *)rails.of_leaf[node]);
	}
	if (g_hash_table_size(rails.ids) < 2 || 2 * railed <= leaves)
		g_hash_table_remove_all(rails.ids);
	return rails;
}

static void rails_clear(struct rails *rails)
{
	g_free(rails->of_leaf);
	g_hash_table_unref(rails->ids);
}

typedef struct rails Rails;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rails, rails_clear)

/* A host's port that is on the leaf of a rail. */
struct seat {
	uint32_t port;
	const char *id, *rail;
};

static struct seat seat_at(const GArray *seats, guint index)
{
	return g_array_index(seats, struct seat, index);
}

static GArray *list_seats(const struct rails *rails, const struct host *host)
{
	const struct fabric *fabric = rails->fabric;
	GArray *seats = g_array_new(false, false, sizeof(struct seat));

	for (guint i = 0; g_hash_table_size(rails->ids) && i < host->ports->len; i++) {
		uint32_t port = g_array_index(host->ports, uint32_t, i);
		struct seat seat = { port, rails->id_of(fabric, port),
				     rails->of_leaf[port_at(fabric, peer_of(fabric, port))->node] };

		if (seat.id && seat.rail)
			g_array_append_val(seats, seat);
	}
	return seats;
}

/* Whether the host has the very IDs of the rails that it is on. IDs of no rail do not count. */
static bool is_permutation(const struct rails *rails, const GArray *seats)
{
	for (guint i = 0; i < seats->len; i++) {
		const char *id = seat_at(seats, i).id;
		int balance = 0;

		for (guint j = 0; j < seats->len; j++) {
			struct seat other = seat_at(seats, j);

			if (g_hash_table_contains(rails->ids, other.id))
				balance += !strcmp(other.id, id) - !strcmp(other.rail, id);
		}
		if (balance)
			return false;
	}
	return true;
}

/* Hosts of one kind may differ in their bus numbers, but not in the order of them. */
static bool is_in_pci_order(const GArray *seats)
{
	for (guint i = 0; i < seats->len; i++)
		for (guint j = 0; j < i; j++) {
			struct seat a = seat_at(seats, i), b = seat_at(seats, j);
			int ids = strcmp(a.id, b.id), rails = strcmp(a.rail, b.rail);

			if (COMPARE(ids, 0) != COMPARE(rails, 0))
				return false;
		}
	return true;
}

/* Whether it is a second adapter on its rail, beside the right one. No numbering explains that. */
static bool doubles_rail(const GArray *seats, struct seat seat)
{
	for (guint i = 0; i < seats->len; i++)
		if (!strcmp(seat_at(seats, i).id, seat.rail) &&
		    !strcmp(seat_at(seats, i).rail, seat.rail))
			return true;
	return false;
}

static void report(const struct rails *rails, struct seat seat, GPtrArray *findings)
{
	bool by_address = rails->id_of == pci_address;
	struct finding *finding =
		finding_add(findings, CHECK_RAIL, SEVERITY_WARNING,
			    "is %s%s, on a leaf whose other hosts have %s there",
			    by_address ? "at the PCI address " : "", seat.id, seat.rail);

	if (by_address)
		finding_set_action(
			finding, "swap the cables so that each adapter is on its own rail's leaf");
	finding_set_plural(finding, "are on a leaf of another rail");
	finding_add_text(finding, "actual", seat.id);
	finding_add_text(finding, "expected", seat.rail);
	finding_add_link(finding, rails->fabric, seat.port);
}

/* Adds to `doubles` the adapters that another host's may have changed places with. */
static void check_host(const struct rails *rails, const GArray *seats, GArray *doubles,
		       GPtrArray *findings)
{
	bool is_permuted = is_permutation(rails, seats);

	for (guint i = 0; i < seats->len; i++) {
		struct seat seat = seat_at(seats, i);

		if (!strcmp(seat.id, seat.rail) || !g_hash_table_contains(rails->ids, seat.id))
			continue;
		if (is_permuted)
			report(rails, seat, findings);
		else if (doubles_rail(seats, seat))
			g_array_append_val(doubles, seat);
	}
}

/* Adapters of two hosts, each on the other's rail; or with `each`, all of them. */
static void check_doubles(const struct rails *rails, const GArray *doubles, bool each,
			  GPtrArray *findings)
{
	for (guint i = 0; i < doubles->len; i++)
		for (guint j = 0; j < doubles->len; j++)
			if (each || (!strcmp(seat_at(doubles, i).id, seat_at(doubles, j).rail) &&
				     !strcmp(seat_at(doubles, i).rail, seat_at(doubles, j).id))) {
				report(rails, seat_at(doubles, i), findings);
				break;
			}
}

static bool has_only_rail_ids(const struct rails *rails, const GArray *seats)
{
	for (guint i = 0; i < seats->len; i++)
		if (!g_hash_table_contains(rails->ids, seat_at(seats, i).id))
			return false;
	return true;
}

static bool check_seats(const struct run *run, bool each_double, GPtrArray *findings)
{
	if (!run->analysis || !run->analysis->shape->tier_count)
		return false;

	g_auto(Rails) by_name = find_rails(run, device_name);
	g_auto(Rails) by_address = find_rails(run, pci_address);
	g_autoptr(Hosts) hosts = hosts_new(run->fabric);
	g_autoptr(GArray) name_doubles = g_array_new(false, false, sizeof(struct seat));
	g_autoptr(GArray) address_doubles = g_array_new(false, false, sizeof(struct seat));

	for (guint i = 0; i < hosts->all->len; i++) {
		g_autoptr(GArray) named = list_seats(&by_name, hosts->all->pdata[i]);
		g_autoptr(GArray) addressed = list_seats(&by_address, hosts->all->pdata[i]);
		bool has_addresses = addressed->len && addressed->len >= named->len;

		if (has_addresses && has_only_rail_ids(&by_address, addressed))
			check_host(&by_address, addressed, address_doubles, findings);
		else if (!has_addresses || !is_in_pci_order(addressed))
			check_host(&by_name, named, name_doubles, findings);
	}
	check_doubles(&by_name, name_doubles, each_double, findings);
	check_doubles(&by_address, address_doubles, each_double, findings);
	return g_hash_table_size(by_name.ids) || g_hash_table_size(by_address.ids);
}

void check_rails(const struct run *run, GPtrArray *findings)
{
	check_seats(run, false, findings);
}

bool validate_rails(const struct run *run, GPtrArray *findings)
{
	return check_seats(run, true, findings);
}
