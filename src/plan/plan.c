#include "plan/plan.h"

#include "base/error.h"
#include "fabric/joined.h"
#include "fabric/names.h"
#include "fabric/systems.h"

#include <string.h>

struct plan *plan_new(void)
{
	struct plan *plan = g_new(struct plan, 1);

	plan->cables = g_array_new(false, true, sizeof(struct plan_cable));
	plan->strings = g_string_chunk_new(1 << 16);
	return plan;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	g_array_unref(plan->cables);
	g_string_chunk_free(plan->strings);
	g_free(plan);
}

const char *plan_intern(struct plan *plan, const char *text)
{
	g_autofree char *printable = text ? printable_text(text, strlen(text)) : NULL;

	return printable && *printable ? g_string_chunk_insert_const(plan->strings, printable)
				       : NULL;
}

void plan_add(struct plan *plan, const struct plan_cable *cable)
{
	g_array_append_vals(plan->cables, cable, 1);
}

static struct plan_end end_at(struct plan *plan, const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);

	return (struct plan_end){ .system = plan_intern(plan, node->name),
				  .port = port_at(fabric, port)->number,
				  .guid = node->guid,
				  .is_unnamed = node->name_is_shared || !*node->description };
}

void plan_add_fabric(struct plan *plan, const struct fabric *snapshot, bool with_internal_links)
{
	g_autoptr(Joined) fabric = joined_new(snapshot);

	for_each_link(fabric, port)
		if (with_internal_links || !link_is_internal(fabric, port))
			plan_add(plan,
				 &(struct plan_cable){
					 .ends = { end_at(plan, fabric, port),
						   end_at(plan, fabric, peer_of(fabric, port)) },
					 .rate = link_rate(fabric, port),
					 .origin = plan_intern(plan, fabric->source) });
}

char *plan_device_name(const struct plan_end *end)
{
	bool needs_guid = end->guid && end->is_unnamed;

	if (needs_guid && (!end->system || end->part))
		return g_strdup(guid_label(end->guid).text);
	if (needs_guid)
		return g_strdup_printf("%s (%s)", end->system, guid_label(end->guid).text);
	return g_strjoin(" ", end->system, g_strcmp0(end->part, "U1") ? end->part : NULL, NULL);
}

char *plan_port_name(const struct plan_end *end)
{
	g_autofree char *device = plan_device_name(end);

	if (end->cage)
		return g_strdup_printf("%s cage %s", device, end->cage);
	if (end->is_interface)
		return g_strdup_printf("%s ib%u", device, end->port);
	return end->port ? g_strdup_printf("%s port %u", device, end->port)
			 : g_steal_pointer(&device);
}

char *plan_name_key(const char *system, const char *part)
{
	g_autofree char *joined = g_strjoin(" ", system, part, NULL);
	g_autofree char *valid = g_utf8_make_valid(joined, -1);
	g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);

	return system_name_clean(g_utf8_casefold(normal, -1));
}

char *plan_device_key(const struct plan_end *end)
{
	g_autofree char *name = plan_name_key(end->system ? end->system : "",
					      g_strcmp0(end->part, "U1") ? end->part : NULL);

	if (!end->is_unnamed)
		return g_steal_pointer(&name);
	if (plan_end_is_anonymous(end))
		return g_strdup_printf("%p", (const void *)end);
	return g_strjoin(" ", name, end->guid ? guid_label(end->guid).text : end->location, NULL);
}

static char *port_key(const struct plan_end *end)
{
	g_autofree char *device = plan_device_key(end);

	return g_strdup_printf("%s %u %s", device, end->port, end->cage ? end->cage : "");
}

/* Two files may spell one device differently, which only the fabric can settle. */
static bool contradicts(const struct plan_cable *a, const struct plan_end *a_far,
			const struct plan_cable *b, const struct plan_end *b_far)
{
	g_autofree char *x = port_key(a_far);
	g_autofree char *y = port_key(b_far);
	const char *colon = strrchr(a->origin, ':');

	return strcmp(x, y) != 0 && colon && a->origin != b->origin &&
	       !strncmp(a->origin, b->origin, colon + 1 - a->origin);
}

bool plan_check(const struct plan *plan, GError **error)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint use = 0; use < 2 * plan->cables->len; use++) {
		const struct plan_cable *cable = plan_cable_at(plan, use / 2);
		const struct plan_end *end = &cable->ends[use % 2];
		char *key = port_key(end);
		guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(uses, key));

		g_hash_table_insert(uses, key, GUINT_TO_POINTER(use + 1));
		if (!earlier-- || (!end->port && !end->cage && !end->part))
			continue;

		const struct plan_cable *rival = plan_cable_at(plan, earlier / 2);

		if (contradicts(cable, &cable->ends[!(use % 2)], rival,
				&rival->ends[!(earlier % 2)])) {
			g_autofree char *name = plan_port_name(end);

			return fail(error, "%s: %s already has another cable, from %s",
				    cable->origin, name, rival->origin);
		}
	}
	return true;
}
