/* Makes one finding of many that are alike: 500 links below spec are one fault. */
#include "base/host_list.h"
#include "finding/triage_steps.h"

#include <string.h>

/* Fewer alarms than this are as likely to be separate faults, and fit the screen. */
enum {
	CROWD = 5
};

static bool has_evidence(const struct finding *finding, const struct evidence *wanted)
{
	const struct evidence *own = finding_find_evidence(finding, wanted->key);

	return own && !g_strcmp0(own->text, wanted->text) && own->number == wanted->number;
}

static void take_in(struct finding *group, struct finding *member)
{
	g_array_append_vals(group->ends, member->ends->data, member->ends->len);
	for (guint i = group->evidence->len; i--;)
		if (!has_evidence(member, finding_evidence(group, i)))
			g_array_remove_index(group->evidence, i);
	if (strcmp(group->action, member->action) != 0)
		finding_set_action(group, "%s", group->check->action);
	g_ptr_array_extend_and_steal(group->related, member->related);
	member->related = findings_new();
	group->weight = MAX(group->weight, member->weight);
	group->last_us =
		group->last_us && member->last_us ? MAX(group->last_us, member->last_us) : 0;
	if (g_strcmp0(group->note, member->note) != 0)
		g_clear_pointer(&group->note, g_free);
	group->folded += MAX(member->folded, 1);
	finding_free(member);
}

static void fold_members(GPtrArray *findings, const GArray *members)
{
	struct finding *group = findings->pdata[g_array_index(members, guint, 0)];

	group->folded = MAX(group->folded, 1);
	group->id = 0;
	for (guint i = 1; i < members->len; i++)
		take_in(group, g_steal_pointer(&findings->pdata[g_array_index(members, guint, i)]));
	g_free(group->message);
	group->message =
		g_strdup_printf("%s %s%s%s", count_label(group->folded).text, group->check->noun,
				*group->check->noun ? " " : "", group->plural);
	finding_add_number(group, "affected", group->folded);
	if (group->check != &checks[CHECK_HOST_DOWN])
		return;

	g_autoptr(GPtrArray) hosts = finding_hosts(group);
	g_autofree char *list = host_list_brief(hosts), *count = group->message;

	group->message = g_strconcat(count, *list ? ": " : "", list, NULL);
}

void fold(GPtrArray *findings, bool eagerly)
{
	if (findings->len < 2)
		return;

	g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_array_unref);
	GHashTableIter iterator;
	GArray *members;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (!finding->plural)
			continue;

		char *key =
			g_strjoin("\n", finding->check->name, severity_name(finding->severity),
				  finding_state_name(finding->state),
				  finding->state == STATE_ACKNOWLEDGED ? finding->note ?: "" : "",
				  finding->plural, finding->waiver, NULL);

		members = g_hash_table_lookup(groups, key);
		if (members) {
			g_free(key);
		} else {
			members = g_array_new(false, false, sizeof(guint));
			g_hash_table_insert(groups, key, members);
		}
		g_array_append_val(members, i);
	}
	g_hash_table_iter_init(&iterator, groups);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&members)) {
		const struct finding *first = findings->pdata[g_array_index(members, guint, 0)];
		bool two_will_do = eagerly || first->severity == SEVERITY_INFO ||
				   first->check->traits & CHECK_FOLDS_EAGERLY;

		if (members->len >= (two_will_do ? 2 : CROWD))
			fold_members(findings, members);
	}
	close_gaps(findings);
}
