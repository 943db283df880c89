/* Makes one finding of the faults of several cables that meet in one switch, host or module. */
#include "finding/triage_steps.h"

static const char *action_for(const char *part)
{
	if (g_str_equal(part, "module"))
		return "reseat the module in that cage, and then the far ends; if that does not "
		       "help, replace it";
	if (g_str_equal(part, "host"))
		return "look at the host before its cables: run 'ibvet host' there, and check its "
		       "adapters, cooling and power";
	return "look at the switch before its cables: its log, temperature, power supplies and "
	       "port settings";
}

static bool are_alike(const GPtrArray *members)
{
	const struct finding *first = members->pdata[0];

	for_each_finding(members, member)
		if (member->check != first->check || !member->plural ||
		    !g_str_equal(member->plural, first->plural))
			return false;
	return true;
}

/* `members` are ranked. Returns NULL if they name only one cable. */
static struct finding *finding_on_part(const GPtrArray *members)
{
	const struct finding *first = members->pdata[0];
	struct finding *group = finding_copy_words(first);
	g_autoptr(GHashTable) named = g_hash_table_new(end_hash, end_equal);
	const char *part = finding_find_text(first, "part"),
		   *name = finding_find_text(first, "shared_by");

	for_each_finding(members, member) {
		if (!member->last_us)
			group->last_us = 0;
		if (g_hash_table_contains(named, finding_end_at(member, 0)))
			continue;
		for (guint i = 0; i < member->ends->len; i++)
			g_hash_table_add(named, finding_end_at(member, i));
		g_array_append_vals(group->ends, member->ends->data, member->ends->len);
		group->folded++;
	}
	if (group->folded < 2) {
		finding_free(group);
		return NULL;
	}
	g_free(group->message);
	group->message = g_strdup_printf("%u links of %s %s", group->folded, name,
					 are_alike(members) ? first->plural : "have faults");
	g_clear_pointer(&group->plural, g_free);
	g_array_set_size(group->evidence, 0);
	finding_add_text(group, "part", part);
	finding_add_text(group, "shared_by", name);
	finding_add_number(group, "affected", group->folded);
	finding_set_action(group, "%s", action_for(part));
	group->id = 0;
	return group;
}

/* What only one of a switch's many cables has is that cable's own fault. */
static void release_exceptions(GPtrArray *members, GPtrArray *findings)
{
	bool is_switch = g_str_equal(finding_find_text(members->pdata[0], "part"), "switch");
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL),
			      shared = g_hash_table_new(NULL, NULL);

	for_each_finding(members, member)
		if (!g_hash_table_add(seen, (void *)member->check))
			g_hash_table_add(shared, (void *)member->check);
	for (guint i = members->len; is_switch && g_hash_table_size(shared) && i--;)
		if (!g_hash_table_contains(shared, ((struct finding *)members->pdata[i])->check))
			g_ptr_array_add(findings, g_ptr_array_remove_index(members, i));
}

void fold_by_part(GPtrArray *findings)
{
	g_autoptr(GHashTable) by_part =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) groups =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		const char *name = finding_find_text(finding, "shared_by");

		if (!name || !finding_find_text(finding, "part") || !finding->ends->len ||
		    finding->severity == SEVERITY_INFO)
			continue;

		g_autofree char *key =
			g_strjoin("\n", name, finding_state_name(finding->state), NULL);

		if (!g_hash_table_contains(by_part, key)) {
			g_ptr_array_add(groups, g_ptr_array_new());
			g_hash_table_insert(by_part, g_strdup(key), groups->pdata[groups->len - 1]);
		}
		g_ptr_array_add(g_hash_table_lookup(by_part, key),
				g_steal_pointer(&findings->pdata[i]));
	}
	close_gaps(findings);
	for (guint i = 0; i < groups->len; i++) {
		GPtrArray *members = groups->pdata[i];

		release_exceptions(members, findings);

		struct finding *group = finding_on_part(members);
		bool says_all = group && are_alike(members);

		if (group)
			g_ptr_array_add(findings, group);
		for_each_finding(members, member) {
			if (group)
				g_ptr_array_extend_and_steal(group->related,
							     g_steal_pointer(&member->related));
			member->related = member->related ?: findings_new();
			if (says_all)
				finding_free(member);
			else
				g_ptr_array_add(group ? group->related : findings, member);
		}
	}
}
