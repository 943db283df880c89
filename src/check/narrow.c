/* Narrows the findings to what some hosts use. */
#include "check/check.h"

#include "fabric/lookup.h"

static bool concerns(const struct finding *finding, const struct job_scope *scope)
{
	if (finding->check->traits & CHECK_CONCERNS_ALL_HOSTS)
		return true;
	for (guint i = 0; i < finding->ends->len; i++)
		if (scope->ports[finding_end(finding, i)])
			return true;
	return false;
}

/* A host that is absent may be behind a port that is silent or has gone down. */
static bool may_hide_a_host(const struct finding *finding)
{
	return finding->check == &checks[CHECK_UNREACHABLE] ||
	       finding->check == &checks[CHECK_BAD_REPLY] ||
	       finding->check == &checks[CHECK_LINK_DOWN];
}

void drop_outside_scope(const struct run *run, GPtrArray *findings)
{
	const struct job_scope *scope = run->analysis ? run->analysis->scope : NULL;

	for (guint i = findings->len; scope && i--;)
		if (!concerns(findings->pdata[i], scope) &&
		    !(scope->absent->len && may_hide_a_host(findings->pdata[i])))
			g_ptr_array_remove_index_fast(findings, i);
}

void narrow_to_scope(const struct run *run, GPtrArray *findings)
{
	const struct job_scope *scope = run->analysis ? run->analysis->scope : NULL;

	drop_outside_scope(run, findings);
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
