/* What matters to some hosts. */
#include "check/check.h"

#include "fabric/lookup.h"

/* A host that is absent may be behind a port that is silent, if nobody knows what was there. */
static bool may_hide_a_host(const struct finding *finding)
{
	return (finding->check == &checks[CHECK_UNREACHABLE] ||
		finding->check == &checks[CHECK_BAD_REPLY]) &&
	       !finding_end_at(finding, 0)->hosts;
}

static bool is_on_a_leaf_in_scope(const struct run *run, uint32_t port)
{
	if (port == NONE)
		return false;
	for_each_port_of(run->fabric, port_at(run->fabric, port)->node, other)
		if (run->analysis->scope->ports[other] && peer_of(run->fabric, other) != NONE &&
		    !on_switch(run->fabric, peer_of(run->fabric, other)))
			return true;
	return false;
}

/* No route leads through what is missing, but the job has lost that capacity. */
static bool takes_an_uplink(const struct run *run, const struct finding *finding)
{
	for (guint i = 0; i < finding->ends->len; i++)
		if (is_on_a_leaf_in_scope(run, finding_end(finding, i)))
			return true;
	for (guint i = 0; finding->explains && i < finding->explains->len; i++)
		if (is_on_a_leaf_in_scope(run, g_array_index(finding->explains, uint32_t, i)))
			return true;
	return false;
}

bool finding_is_in_scope(const struct run *run, const struct finding *finding)
{
	const struct job_scope *scope = run->analysis ? run->analysis->scope : NULL;

	if (!scope || finding->check->traits & CHECK_CONCERNS_ALL_HOSTS ||
	    finding->check == &checks[CHECK_HOST_ABSENT])
		return true;
	for (guint i = 0; i < finding->ends->len; i++)
		if (finding_end(finding, i) != NONE && scope->ports[finding_end(finding, i)])
			return true;
	for (guint i = 0; finding->explains && i < finding->explains->len; i++)
		if (scope->ports[g_array_index(finding->explains, uint32_t, i)])
			return true;

	g_autoptr(GPtrArray) hosts = finding_hosts(finding);

	for (guint i = 0; i < hosts->len; i++)
		if (scope_names_host(scope, hosts->pdata[i]))
			return true;
	if (!hosts->len && finding_reads_inventory(finding) && finding->cuts_routes &&
	    takes_an_uplink(run, finding))
		return true;
	return scope->absent->len && finding->ends->len && may_hide_a_host(finding);
}

void check_scope(const struct run *run, GPtrArray *findings)
{
	const struct job_scope *scope = run->analysis ? run->analysis->scope : NULL;

	if (!scope || !scope->absent->len)
		return;

	enum {
		NAMES_SHOWN = 8
	};
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < MIN(scope->absent->len, NAMES_SHOWN); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       (char *)scope->absent->pdata[i]);
	if (scope->absent->len > NAMES_SHOWN)
		g_string_append_printf(names, " and %s more",
				       count_label(scope->absent->len - NAMES_SHOWN).text);

	g_autofree char *hint = suggest_host(run->fabric, scope->absent->pdata[0]);
	struct finding *finding = finding_add(findings, CHECK_HOST_ABSENT, SEVERITY_ERROR,
					      "%s %s not in the fabric%s", names->str,
					      scope->absent->len == 1 ? "is" : "are", hint);

	finding_add_number(finding, "hosts", scope->absent->len);
	finding_add_text(finding, "first", scope->absent->pdata[0]);
}
