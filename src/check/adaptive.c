/* Adaptive routing: settings that differ between switches, and faulty port groups. */
#include "check/check.h"

#include "fabric/names.h"

static const struct {
	const char *name;
	bool is_mask;
} settings[ADAPTIVE_SETTING_COUNT] = {
	[SETTING_ENABLED] = { "adaptive routing", false },
	[SETTING_LEVELS] = { "adaptive routing's SL mask", true },
	[SETTING_STATIC_TRANSPORTS] = { "the mask of transports without adaptive routing", true },
	[SETTING_HASHED_LEVELS] = { "hash-based forwarding's SL mask", true },
	[SETTING_FAST_RECOVERY] = { "fast link fault recovery", false },
	[SETTING_FAULT_NOTICES] = { "proactive fault notification (pFRN)", false },
};

static int setting_of(const struct node *node, enum adaptive_setting setting)
{
	return node->tables ? adaptive_setting(&node->tables->adaptive, setting) : -1;
}

struct majority {
	int value;
	unsigned switches;
};

/* Of two values that are as common, the higher wins: "on" over "off". */
static struct majority find_majority(const struct fabric *fabric, enum adaptive_setting setting)
{
	g_autofree unsigned *counts = g_new0(unsigned, UINT16_MAX + 1);
	struct majority most = { -1, 0 };

	for_each_node(fabric, node) {
		int value = setting_of(node_at(fabric, node), setting);

		if (value >= 0 && ++counts[value] + (value > most.value) > most.switches)
			most = (struct majority){ value, counts[value] };
	}
	return most;
}

static struct label value_label(enum adaptive_setting setting, int value)
{
	return settings[setting].is_mask ? label_printf("0x%x", (unsigned)value)
					 : label_printf("%s", value ? "on" : "off");
}

static void check_settings(const struct node *node, const struct majority *majorities,
			   GPtrArray *findings)
{
	g_autoptr(GString) words = g_string_new(NULL);

	for (enum adaptive_setting setting = 0; setting < ADAPTIVE_SETTING_COUNT; setting++) {
		int value = setting_of(node, setting);
		struct majority most = majorities[setting];

		if (value >= 0 && value != most.value)
			g_string_append_printf(words, "%s%s is %s, but %s in %s other switch%s",
					       words->len ? "; " : "", settings[setting].name,
					       value_label(setting, value).text,
					       value_label(setting, most.value).text,
					       count_label(most.switches).text,
					       most.switches == 1 ? "" : "es");
	}
	if (!words->len)
		return;

	struct finding *finding =
		finding_add(findings, CHECK_ADAPTIVE_SETTINGS, SEVERITY_WARNING, "%s", words->str);

	finding_set_plural(finding, "differ: %s", words->str);
	finding_add_end(finding, node->first_port);
}

static void note_unchecked(const struct node *node, GPtrArray *findings)
{
	static const char *const reasons[GROUP_STATE_COUNT] = {
		[GROUPS_UNREAD] = "they were not read",
		[GROUPS_UNANSWERED] = "the queries for them were refused or lost",
		[GROUPS_DISAGREE] = "they disagree with the static table",
		[GROUPS_IN_SEVERAL_TABLES] = "they are in several tables, such as pLFTs",
	};
	const char *reason = lacks_adaptive_info(node)
				     ? "there was no answer on whether adaptive routing is on"
				     : reasons[node->tables->adaptive.state];
	struct finding *finding = finding_add(findings, CHECK_GROUPS_UNCHECKED, SEVERITY_INFO,
					      "its port groups are not checked: %s", reason);

	finding_set_plural(finding, "have port groups that are not checked: %s", reason);
	finding_add_end(finding, node->first_port);
}

static bool static_routes_end_at(const struct route_survey *survey, uint32_t port)
{
	for_each_item(struct route_fault, survey->faults, fault)
		if (fault->fate != FATE_LOOP && g_array_index(fault->ports, uint32_t, 0) == port)
			return true;
	return false;
}

static struct finding *describe_fault(const struct group_fault *fault, const char *targets,
				      GPtrArray *findings)
{
	struct finding *finding;

	if (fault->flaw == FLAW_DEAD_END) {
		finding = finding_add(findings, CHECK_ROUTE_DEAD_END, SEVERITY_ERROR,
				      "adaptive routes to %s %s", targets, fate_text(fault->fate));
		finding_set_plural(finding, "have adaptive routes that %s", fate_text(fault->fate));
		finding_add_text(finding, "cause", fate_name(fault->fate));
		finding_add_number(finding, "adaptive", 1);
		finding->cuts_routes = true;
	} else if (fault->flaw == FLAW_UNGROUPED_UPLINK) {
		finding =
			finding_add(findings, CHECK_UNGROUPED_UPLINK, SEVERITY_WARNING,
				    "is in no port group, so adaptive routing sends nothing up it");
		finding_set_plural(finding, "are in no port group");
	} else {
		bool is_wrong = fault->flaw == FLAW_WRONG_PORT;

		finding = finding_add(findings,
				      is_wrong ? CHECK_GROUP_WRONG_PORT : CHECK_GROUP_DEAD_PORT,
				      is_wrong ? SEVERITY_ERROR : SEVERITY_WARNING,
				      "adaptive routes to %s may take this port, which %s", targets,
				      group_fault_text(fault));
		finding_set_plural(finding, "are in port groups, though each %s",
				   group_fault_text(fault));
	}
	return finding;
}

static void report_fault(const struct fabric *fabric, const struct group_fault *fault,
			 GPtrArray *findings)
{
	g_autofree char *targets = g_strdup_printf(
		"%s (LID %u)%s", node_label(node_of(fabric, fault->first.port)).text,
		fault->first.lid,
		fault->lids > 1
			? label_printf(" and %s more", count_label(fault->lids - 1).text).text
			: "");
	struct finding *finding = describe_fault(fault, targets, findings);

	finding_add_number(finding, "lid", fault->first.lid);
	finding_add_number(finding, "lids", fault->lids);
	/* The switch's table is at fault, and not the host that the port may lead to. */
	if (fault->flaw == FLAW_WRONG_PORT)
		finding_add_end(finding, fault->port);
	else
		finding_add_link(finding, fabric, fault->port);
	finding->weight = fault->lids;
}

void check_adaptive_routing(const struct run *run, GPtrArray *findings)
{
	const struct route_survey *survey = run->analysis ? run->analysis->routes : NULL;
	struct majority majorities[ADAPTIVE_SETTING_COUNT];

	/* A dump may have the settings without any route. */
	if (survey ? !(survey->adaptive_switches || survey->unchecked_switches)
		   : run->kind != RUN_IMPORT)
		return;
	for (enum adaptive_setting setting = 0; setting < ADAPTIVE_SETTING_COUNT; setting++)
		majorities[setting] = find_majority(run->fabric, setting);
	for_each_node(run->fabric, index) {
		const struct node *node = node_at(run->fabric, index);

		check_settings(node, majorities, findings);
		if (survey && has_unknown_groups(node))
			note_unchecked(node, findings);
	}
	for (guint i = 0; survey && survey->ways && i < survey->ways->faults->len; i++) {
		const struct group_fault *fault =
			&g_array_index(survey->ways->faults, struct group_fault, i);

		if (!static_routes_end_at(survey, fault->port))
			report_fault(run->fabric, fault, findings);
	}
}
