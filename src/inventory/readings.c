/* Each port's baseline is its own last good reading, however many scans have missed it since. */
#include "inventory/inventory.h"

#include "fabric/lookup.h"

#include <string.h>

static struct kept_reading *reading_at(const GArray *readings, guint index)
{
	return &g_array_index(readings, struct kept_reading, index);
}

/* The baseline gains a bare node for each that is back in the scan, so that it is no new part. */
static void add_returned_nodes(const GArray *readings, struct fabric *baseline,
			       const struct fabric *scan)
{
	g_autoptr(GHashTable) returned = g_hash_table_new(NULL, NULL);
	g_auto(Locator) in_baseline = { .fabric = baseline };
	g_auto(Locator) in_scan = { .fabric = scan };

	for (guint i = 0; i < readings->len; i++) {
		uint32_t port = locate_port(&in_scan, reading_at(readings, i)->guid, 0);

		if (port != NONE &&
		    locate_port(&in_baseline, reading_at(readings, i)->guid, 0) == NONE)
			g_hash_table_add(returned, node_of(scan, port));
	}
	for_each_node(scan, index) {
		const struct node *node = node_at(scan, index);

		if (!g_hash_table_contains(returned, node))
			continue;

		uint32_t added =
			fabric_add_node(baseline, node->type, node->guid, node->port_count);

		node_at(baseline, added)->name = node_at(baseline, added)->description =
			fabric_intern(baseline, node->name, strlen(node->name));
	}
}

static GHashTable *ends_still_missing(const struct inventory *inventory)
{
	GHashTable *ends = g_hash_table_new(end_hash, end_equal);

	for_each_missing_link(inventory, link)
		for (int side = 0; side < 2 && !link->has_ended && !link->is_retired; side++)
			g_hash_table_add(ends, &link->ends[side]);
	return ends;
}

/* Two scans that overlap may be stored in the other order than they read a port. */
static bool was_read_later(const struct counters *before, const struct counters *now)
{
	return before->time_us > now->time_us && before->time_us <= g_get_real_time() &&
	       before->time_us - now->time_us < G_TIME_SPAN_HOUR;
}

/* Whether the next scan needs `reading`, of the baseline's port that is `port` in the scan. */
static bool is_still_needed(const struct kept_reading *reading, const struct fabric *scan,
			    uint32_t port, GHashTable *missing)
{
	const struct counters *now = port == NONE ? NULL : counters_of(scan, port);

	if (now && now->reading == READING_OK)
		return was_read_later(&reading->counters, now) &&
		       memcmp(reading->counters.value, now->value,
			      ERROR_COUNTER_COUNT * sizeof(*now->value)) != 0;
	return (now && peer_of(scan, port) != NONE) ||
	       g_hash_table_contains(
		       missing, &(struct end){ .guid = reading->guid, .number = reading->number });
}

void inventory_carry_readings(struct inventory *inventory, struct fabric *baseline,
			      const struct fabric *scan)
{
	g_autoptr(GArray) earlier = inventory->readings;
	g_autoptr(GHashTable) missing = ends_still_missing(inventory);
	g_auto(Locator) in_baseline = { .fabric = baseline };

	inventory->readings = g_array_new(false, false, sizeof(struct kept_reading));
	add_returned_nodes(earlier, baseline, scan);
	for (guint i = 0; i < earlier->len; i++) {
		const struct kept_reading *reading = reading_at(earlier, i);
		uint32_t port = locate_port(&in_baseline, reading->guid, reading->number);

		if (port != NONE)
			*fabric_counters_for(baseline, port) = reading->counters;
		else if (is_still_needed(reading, scan, NONE, missing))
			g_array_append_vals(inventory->readings, reading, 1);
	}

	g_autofree uint32_t *today = fabric_match_ports(baseline, scan);

	for_each_port(baseline, port) {
		if (counters_of(baseline, port)->reading != READING_OK)
			continue;

		struct counters *before = fabric_counters_for(baseline, port);
		struct kept_reading reading = { node_of(baseline, port)->guid,
						port_at(baseline, port)->number, *before };

		if (is_still_needed(&reading, scan, today[port], missing))
			g_array_append_val(inventory->readings, reading);
		if (today[port] != NONE && counters_of(scan, today[port])->reading == READING_OK &&
		    was_read_later(before, counters_of(scan, today[port])))
			*before = *counters_of(scan, today[port]);
	}
}
