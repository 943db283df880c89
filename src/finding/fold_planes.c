/* Makes one finding of what one check finds on several planes of a cable. */
#include "finding/triage_steps.h"

void fold_planes(GPtrArray *findings)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];
		const char *cable = finding_find_text(finding, "cable");

		if (!cable)
			continue;

		g_autofree char *key = g_strjoin(
			"\n", cable, finding->check->name, finding_state_name(finding->state),
			finding_find_text(finding, "counter") ?: "", finding->waiver, NULL);
		struct finding *first = g_hash_table_lookup(firsts, key);

		if (!first) {
			g_hash_table_insert(firsts, g_steal_pointer(&key), finding);
			continue;
		}
		/* It goes on counting as one place, while each plane keeps a problem of its own. */
		g_clear_pointer(&finding->plural, g_free);
		g_ptr_array_add(first->related, g_steal_pointer(&findings->pdata[i]));
	}
	close_gaps(findings);
}
