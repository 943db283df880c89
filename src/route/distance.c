#include "route/distance.h"

#include "route/shape.h"

uint32_t *switch_distances(const struct fabric *fabric, uint32_t root, GArray *order)
{
	uint32_t *distances = g_new0(uint32_t, fabric->nodes->len);
	g_autoptr(GArray) queue =
		order ? g_array_ref(order) : g_array_new(false, false, sizeof(root));

	distances[root] = 1;
	g_array_append_val(queue, root);
	for (guint head = 0; head < queue->len; head++) {
		uint32_t node = g_array_index(queue, uint32_t, head);

		for_each_port_of(fabric, node, port) {
			uint32_t next = switch_behind(fabric, port);

			if (next != NONE && !distances[next]) {
				distances[next] = distances[node] + 1;
				g_array_append_val(queue, next);
			}
		}
	}
	return distances;
}
