/* Switches that are gone: one finding for each stretch of fabric that is out of reach. */
#include "check/missing.h"

#include "base/host_list.h"
#include "base/intern.h"
#include "fabric/names.h"

#include <string.h>

struct lost_switch {
	struct end end; /* its port 0 */
	GPtrArray *hosts; /* that were cabled to it */
	struct lost_switch *joined; /* another of its region, towards the one that stands for it */
	struct lost_region *region;
	bool has_border; /* a port in the scan led to it, so no other switch hides it */
};

/* A switch that is gone, with those that were behind it. */
struct lost_region {
	GPtrArray *switches, *links;
	GPtrArray *borders; /* of struct end: the ports in the scan that led there */
	unsigned adapters;
};

static void lost_switch_free(void *data)
{
	g_ptr_array_unref(((struct lost_switch *)data)->hosts);
	g_free(data);
}

static void lost_region_free(void *data)
{
	struct lost_region *region = data;

	g_ptr_array_unref(region->switches);
	g_ptr_array_unref(region->links);
	g_ptr_array_unref(region->borders);
	g_free(region);
}

/* NULL unless this end is a switch that the scan lacks. */
static struct lost_switch *lost_switch_at(GHashTable *switches, const struct missing_link *link,
					  int side)
{
	if (link->types[side] != NODE_SWITCH || link->ends[side].port != NONE)
		return NULL;

	const struct end *port = &link->ends[side];
	struct end end = end_named(port->name, port->guid, 0);
	struct lost_switch *lost = g_hash_table_lookup(switches, &end);
	const char *cut = g_strrstr(port->label, " port ");
	g_autofree char *label =
		cut ? g_strndup(port->label, cut - port->label) : g_strdup(port->label);
	g_autofree char *argument = g_strndup(port->argument, strcspn(port->argument, ":"));

	if (lost)
		return lost;
	end.description = port->description;
	end.label = intern_text(label);
	end.argument = intern_text(argument);
	end.hosts = NULL;
	lost = g_new0(struct lost_switch, 1);
	*lost = (struct lost_switch){ .end = end, .hosts = g_ptr_array_new_with_free_func(g_free) };
	g_hash_table_insert(switches, &lost->end, lost);
	return lost;
}

static struct lost_switch *root_of(struct lost_switch *lost)
{
	return lost->joined ? (lost->joined = root_of(lost->joined)) : lost;
}

static struct lost_region *region_of(struct lost_switch *lost, GPtrArray *regions)
{
	struct lost_switch *root = root_of(lost);
	struct lost_region *region = root->region;

	if (!region) {
		region = root->region = g_new(struct lost_region, 1);
		*region = (struct lost_region){ g_ptr_array_new(), g_ptr_array_new(),
						g_ptr_array_new(), 0 };
		g_ptr_array_add(regions, region);
		g_ptr_array_add(region->switches, root);
	}
	if (!lost->region)
		g_ptr_array_add(region->switches, lost);
	return lost->region = region;
}

static GPtrArray *find_regions(struct missing_audit *audit, GHashTable *switches)
{
	GPtrArray *regions = g_ptr_array_new_with_free_func(lost_region_free);

	for_each_item(struct missing_link, audit->links, link)
		for (int side = 0; side < 2; side++) {
			struct lost_switch *lost = lost_switch_at(switches, link, side);

			if (lost)
				lost->has_border |= link->types[!side] == NODE_SWITCH &&
						    link->ends[!side].port != NONE;
		}

	for_each_item(struct missing_link, audit->links, link) {
		struct lost_switch *a = lost_switch_at(switches, link, 0),
				   *b = lost_switch_at(switches, link, 1);

		if (a && b && !(a->has_border && b->has_border) && root_of(a) != root_of(b))
			root_of(b)->joined = root_of(a);
	}
	for (guint i = 0; i < audit->links->len; i++) {
		struct missing_link *link = audit->links->pdata[i];
		struct lost_region *region = NULL;

		for (int side = 0; side < 2; side++) {
			struct lost_switch *lost = lost_switch_at(switches, link, side);

			if (!lost)
				continue;
			region = region_of(lost, regions);
			if (link->ends[!side].port != NONE)
				g_ptr_array_add(region->borders, &link->ends[!side]);
			if (link->types[!side] == NODE_ADAPTER && link->ends[!side].port == NONE) {
				end_list_hosts(&link->ends[!side], lost->hosts);
				region->adapters++;
			}
		}
		if (region)
			g_ptr_array_add(region->links, g_steal_pointer(&audit->links->pdata[i]));
	}
	return regions;
}

static void append_hosts(GString *message, GPtrArray *hosts, const char *loss)
{
	g_autofree char *list = host_list_brief(hosts);

	if (hosts->len)
		g_string_append_printf(message, "; %s host%s %s %s: %s",
				       count_label(hosts->len).text, plural_s(hosts->len),
				       hosts->len == 1 ? "has lost" : "have lost", loss, list);
}

/*
 * Sorts the region's hosts, each once, by whether the scan still has them. The names are borrowed.
 */
static void list_hosts(const struct missing_audit *audit, const struct lost_region *region,
		       GPtrArray *present, GPtrArray *absent)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_item(struct lost_switch, region->switches, lost)
		for_each_item(char, lost->hosts, host)
			if (g_hash_table_add(listed, host))
				g_ptr_array_add(hosts_find(audit->hosts, host) ? present : absent,
						host);
}

static const char *intern_hosts(GPtrArray *hosts)
{
	g_autofree char *list = hosts->len ? host_list_compress(hosts) : NULL;

	return intern_text(list);
}

/* One leaf that has lost its uplinks is likelier than a whole fabric that has gone. */
static bool is_the_rest_of_the_fabric(const struct run *run, const struct lost_region *region)
{
	return run->summary.nodes[NODE_SWITCH] <= (region->switches->len > 1) &&
	       region->adapters > run->summary.nodes[NODE_ADAPTER] && region->borders->len;
}

static struct finding *report_cut_off(struct missing_audit *audit, const struct lost_region *region,
				      unsigned hosts_lost, const char *how)
{
	const struct end *first = region->borders->pdata[0];
	g_autoptr(GPtrArray) near = g_ptr_array_new();
	struct finding *finding = finding_add(
		audit->findings, CHECK_CUT_OFF, SEVERITY_ERROR,
		"%s is cut off, as %s: %s hosts, %s adapters and %s switch%s are out of reach",
		first->name, how, count_label(hosts_lost).text, count_label(region->adapters).text,
		count_label(region->switches->len).text, region->switches->len == 1 ? "" : "es");

	for_each_item(struct host, audit->hosts->all, host)
		g_ptr_array_add(near, host->name);
	for_each_item(struct end, region->borders, border) {
		finding_add_named_end(finding, *border);
		finding_end_at(finding, finding->ends->len - 1)->hosts = intern_hosts(near);
		finding_end_at(finding, finding->ends->len - 1)->precedes_far_end = false;
	}
	return finding;
}

static struct finding *report_gone(struct missing_audit *audit, const struct lost_region *region,
				   const char *what, bool is_silent, bool is_disabled)
{
	const struct lost_switch *first = region->switches->pdata[0];
	struct finding *finding = finding_add(
		audit->findings, is_silent ? CHECK_UNREACHABLE : CHECK_SWITCH_MISSING,
		is_disabled && !region->adapters ? SEVERITY_INFO : SEVERITY_ERROR, "%s", what);

	if (is_disabled)
		finding_set_action(
			finding,
			"when it is wanted again, enable the ports that 'ibvet port list' shows");
	else if (is_silent && region->switches->len == 1)
		finding_set_action(finding, "see whether %s has hung, and restart it",
				   first->end.label);
	else if (!is_silent && region->switches->len == 1)
		finding_set_action(finding,
				   "see that %s has power and has booted, and then look at its "
				   "uplinks; if it is gone for good, run 'ibvet retire %s'",
				   first->end.label, first->end.argument);
	finding_add_text(finding, "last_seen", first->end.description);
	for_each_item(struct lost_switch, region->switches, lost) {
		lost->end.hosts = intern_hosts(lost->hosts);
		finding_add_named_end(finding, lost->end);
	}
	return finding;
}

static void report_region(struct missing_audit *audit, const struct lost_region *region)
{
	const struct run *run = audit->run;
	g_autoptr(GPtrArray) present = g_ptr_array_new(), absent = g_ptr_array_new();
	g_autoptr(GString) message = g_string_new(NULL);
	guint borders = region->borders->len;
	unsigned silent = 0, disabled = 0;

	for_each_item(struct end, region->borders, border) {
		silent += end_is_silent(run, border);
		disabled += port_is_disabled(run->fabric, border->port);
	}
	list_hosts(audit, region, present, absent);

	bool is_disabled = borders && disabled == borders;
	struct label how = borders ? label_printf("%u link%s %s%s", borders, plural_s(borders),
						  borders == 1 ? "is " : "are ",
						  silent	? "up but silent"
						  : is_disabled ? "disabled"
								: "down")
				   : (struct label){ "no link leads there" };

	if (region->switches->len > 1)
		g_string_printf(message, "%s switches %s", count_label(region->switches->len).text,
				silent ? "no longer answer" : "are gone");
	else
		g_string_assign(message,
				silent ? "the switch no longer answers" : "the switch is gone");
	g_string_append_printf(message, " (%s)", how.text);
	append_hosts(message, present, "a rail");
	append_hosts(message, absent, "all connection");

	struct finding *finding =
		is_the_rest_of_the_fabric(run, region)
			? report_cut_off(audit, region, absent->len, how.text)
			: report_gone(audit, region, message->str, silent, is_disabled);

	for_each_item(struct end, region->borders, border)
		finding_explain_port(finding, border->port);
	finding_add_number(finding, "hosts", present->len + absent->len);
	finding_add_number(finding, "switches", region->switches->len);
	finding->state = is_disabled ? STATE_OUT_OF_SERVICE : STATE_OPEN;
	finding->weight = region->adapters;
	finding->cuts_routes = true;
}

void report_missing_switches(struct missing_audit *audit)
{
	g_autoptr(GHashTable) switches =
		g_hash_table_new_full(end_hash, end_equal, NULL, lost_switch_free);
	g_autoptr(GPtrArray) regions = find_regions(audit, switches);

	for_each_item(struct lost_region, regions, region)
		report_region(audit, region);
}
