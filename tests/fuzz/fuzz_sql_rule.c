#include "fuzzing.h"

#include "finding/rules.h"
#include "import/sql_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Rules) rules = rules_new();

	if (!text)
		return 0;
	sql_rules_add_text(rules->queries, "rule.sql", text);

	const struct sql_rule *rule = &g_array_index(rules->queries, struct sql_rule, 0);

	g_assert(rule->flaw ||
		 (g_str_has_prefix(rule->check->name, SITE_FAMILY ".") && *rule->message &&
		  *rule->action && rule->severity <= SEVERITY_ERROR));
	return 0;
}
