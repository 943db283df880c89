#include "fabric/summary.h"

#include "fabric/tables.h"

bool fabric_has_gaps(const struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->incidents->len; i++)
		if (incident_at(fabric, i)->kind < INCIDENT_LOSS)
			return true;
	return false;
}

struct summary fabric_summary(const struct fabric *fabric)
{
	struct summary summary = { .not_checked = ~fabric->topics & ((1U << TOPIC_COUNT) - 1) };
	const unsigned *readings = summary.counter_readings;

	for_each_node(fabric, node)
		summary.nodes[node_at(fabric, node)->type]++;
	for_each_link(fabric, port) {
		summary.links++;
		summary.counter_readings[counters_of(fabric, port)->reading]++;
		summary.counter_readings[counters_of(fabric, peer_of(fabric, port))->reading]++;
	}
	if (readings[READING_OK] < 2 * summary.links)
		summary.not_checked |= 1U << TOPIC_COUNTERS;

	for_each_node(fabric, node)
		if (node_at(fabric, node)->type == NODE_SWITCH &&
		    !tables_are_whole(node_at(fabric, node)->tables))
			summary.not_checked |= 1U << TOPIC_ROUTING;

	summary.complete = !fabric->cut_short && !fabric_has_gaps(fabric) &&
			   !readings[READING_UNANSWERED] && !readings[READING_NO_LID] &&
			   !readings[READING_SHARED_LID];
	for (uint32_t i = 0; i < fabric->managers->len; i++)
		summary.complete &= manager_at(fabric, i)->reading != READING_UNANSWERED;
	return summary;
}
