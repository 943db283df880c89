#include "probe/launch/targets.h"

#include "base/error.h"
#include "base/host_list.h"
#include "fabric/fabric.h"
#include "probe/launch/launch.h"

#include <string.h>

static void target_clear(void *element)
{
	struct target *target = element;

	g_free(target->typed);
	g_free(target->host);
	g_free(target->device);
}

GArray *targets_new(void)
{
	GArray *targets = g_array_new(false, true, sizeof(struct target));

	g_array_set_clear_func(targets, target_clear);
	return targets;
}

bool is_plain_name(const char *name)
{
	return g_ascii_isalnum(*name) &&
	       !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")];
}

/* ssh takes USER@HOST. */
static bool is_plain_host(const char *host)
{
	g_auto(GStrv) parts = g_strsplit(host, "@", 2);

	return parts[0] && is_plain_name(parts[0]) && (!parts[1] || is_plain_name(parts[1]));
}

static bool add_one(GArray *targets, const char *typed, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(typed, "/", 3);
	guint64 number = 0;

	if (!is_plain_host(parts[0]) || (parts[1] && !is_plain_name(parts[1])) ||
	    (parts[1] && parts[2] &&
	     !g_ascii_string_to_unsigned(parts[2], 10, 1, MAX_PORT_NUMBER, &number, NULL)))
		return fail(error,
			    "'%.80s' is not HOST[/DEVICE[/PORT]]; names hold only letters, digits, "
			    "'.', '_' and '-'",
			    typed);
	if (targets->len == MAX_HOSTS)
		return fail(error, "there are more endpoints than the limit of %u", MAX_HOSTS);

	struct target target = { g_strdup(typed), g_strdup(parts[0]), g_strdup(parts[1]), number };

	g_array_append_val(targets, target);
	return true;
}

bool targets_add(GArray *targets, const char *list, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (!host_list_expand(list, names, error)) {
		g_prefix_error(error, "'%.80s': ", list);
		return false;
	}
	for (guint i = 0; i < names->len; i++)
		if (!add_one(targets, names->pdata[i], error))
			return false;
	return true;
}

bool targets_add_job(GArray *targets, GError **error)
{
	const char *task = g_getenv("SLURM_PROCID") ?: "0";

	if (!slurm_allocation())
		return true;
	/* Probes of the same nodes at once would find each other's traffic. */
	if (!g_str_equal(task, "0"))
		return fail(error,
			    "srun started this more than once, so only task 0 probes the job's "
			    "nodes; run it without srun, under salloc or sbatch");
	return targets_add(targets, slurm_allocation(), error);
}

bool targets_add_file(GArray *targets, const char *text, GError **error)
{
	/* Comments, quotes, and counts of processes: "slots=8", "node01:8", "node01 8". */
	g_autoptr(GRegex) extras =
		g_regex_new("#.*|\"|\\s[\\w-]+\\s*=\\s*\\S+|(?<=[\\w\\]])[:*\\s]\\s*\\d+(?=\\s|$)",
			    G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	guint before = targets->len;

	for (char **line = lines; *line; line++) {
		g_autofree char *list = g_regex_replace_literal(extras, *line, -1, 0, "", 0, NULL);

		if (list[strspn(list, ", \t")] && !targets_add(targets, list, error)) {
			g_prefix_error(error, "line %td: ", line - lines + 1);
			return false;
		}
	}
	return targets->len > before || fail(error, "it names no host");
}

void targets_finish(GArray *targets)
{
	g_autoptr(GHashTable) hosts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint kept = 0;

	for (guint i = 0; i < targets->len; i++) {
		struct target target = *target_at(targets, i);
		g_autofree char *key = g_ascii_strdown(target.host, -1);

		if (!g_hash_table_contains(hosts, key))
			g_hash_table_insert(hosts, g_strdup(key), g_strdup(target.host));
		g_strlcpy(target.host, g_hash_table_lookup(hosts, key), strlen(key) + 1);
		*target_at(targets, i) = (struct target){ 0 };
		if (g_hash_table_add(seen, g_strconcat(key, target.typed + strlen(key), NULL)))
			*target_at(targets, kept++) = target;
		else
			target_clear(&target);
	}
	g_array_set_size(targets, kept);
}

bool target_names(const struct target *target, const char *device, unsigned number)
{
	return !g_strcmp0(target->device, device) && (!target->number || target->number == number);
}
