#include "fabric/partitions.h"

#include "fabric/planes.h"
#include "fabric/raw.h"

static void add(GArray *memberships, guint first, uint32_t port, unsigned key)
{
	struct membership new = { port, key & ~PKEY_FULL_MEMBER, key & PKEY_FULL_MEMBER };

	for (guint i = first; i < memberships->len; i++)
		if (membership_at(memberships, i)->partition == new.partition) {
			membership_at(memberships, i)->is_full |= new.is_full;
			return;
		}
	if (new.partition)
		g_array_append_val(memberships, new);
}

bool port_memberships(const struct fabric *fabric, uint32_t port, GArray *memberships)
{
	guint first = memberships->len;
	unsigned block = 0;

	for (const uint8_t *keys; (keys = fabric_raw(fabric, port, RAW_PKEYS, block)); block++)
		for (unsigned i = 0; i < PKEY_BLOCK_SIZE; i += 2)
			add(memberships, first, port, keys[i] << 8 | keys[i + 1]);
	return block > 0;
}

static int compare_partitions(const void *a, const void *b)
{
	return COMPARE(((const struct membership *)a)->partition,
		       ((const struct membership *)b)->partition);
}

GArray *fabric_memberships(const struct fabric *fabric)
{
	GArray *memberships = g_array_new(false, false, sizeof(struct membership));

	for_each_port(fabric, port)
		if (is_attached_end_port(fabric, port) &&
		    (!plane_of(fabric, port) || linked_plane(fabric, port) == port))
			port_memberships(fabric, port, memberships);
	g_array_sort(memberships, compare_partitions); /* which is stable */
	return memberships;
}

guint partition_end(const GArray *memberships, guint first, unsigned *full_members)
{
	guint end = first;

	for (*full_members = 0;
	     end < memberships->len && membership_at(memberships, end)->partition ==
					       membership_at(memberships, first)->partition;
	     end++)
		*full_members += membership_at(memberships, end)->is_full;
	return end;
}
