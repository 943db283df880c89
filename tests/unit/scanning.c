#include "scanning.h"

#include "check/check.h"
#include "fabric/summary.h"
#include "finding/triage.h"
#include "import/rules_file.h"

struct collect_options scan_options(void)
{
	return (struct collect_options){ .limits = default_engine_limits,
					 .counters = true,
					 .managers = true };
}

struct fabric *scan(struct model_wire *wire, struct collect_options options)
{
	g_autoptr(GError) error = NULL;
	struct fabric *fabric = collect(&wire->transport, &options, &error);

	g_assert_no_error(error);
	g_assert_cmpuint(wire->sets, ==, 0);
	return fabric;
}

GPtrArray *findings_of(const struct fabric *fabric)
{
	g_autoptr(Rules) rules = rules_new();
	g_autoptr(GDate) today = g_date_new_dmy(1, 1, 2027);
	GPtrArray *findings = findings_new();

	g_assert_true(rules_parse(rules, shipped_rules("default"), NULL));
	check_everything(&(struct run){ .fabric = (struct fabric *)fabric, .rules = rules },
			 findings);
	triage_screen(findings, fabric, rules, today);
	check_completeness(&(struct run){ .fabric = (struct fabric *)fabric,
					  .summary = fabric_summary(fabric) },
			   findings);
	triage_group(findings, fabric);
	return findings;
}

static void assert_port_equals(const struct fabric *fabric, uint32_t port,
			       const struct model_node *node)
{
	unsigned number = port_at(fabric, port)->number;
	const struct model_port *truth = &node->ports[number];
	uint32_t peer = peer_of(fabric, port);

	g_assert_cmpstr(peer == NONE ? NULL : node_of(fabric, peer)->description, ==,
			truth->peer ? truth->peer->name : NULL);
	if (peer == NONE)
		return;
	g_assert_cmpuint(port_at(fabric, peer)->number, ==, truth->peer_port);
	g_assert_cmpstr(rate_label(port_at(fabric, port)->rate).text, ==, "4x HDR");
	g_assert_cmpuint(lid_of(fabric, port), ==, node->lid + (node->is_switch ? 0 : number - 1));
	g_assert_cmpuint(counters_of(fabric, port)->reading, ==, READING_OK);
	g_assert_cmpuint(counters_of(fabric, port)->value[COUNTER_XMIT_BYTES], ==,
			 4 * (node->index * 1000 + number));
	g_assert_cmpuint(counters_of(fabric, port)->value[COUNTER_SYMBOL_ERRORS], ==,
			 truth->symbol_errors);
}

void assert_equals_model(const struct fabric *fabric, const struct model *model)
{
	g_assert_cmpuint(fabric->nodes->len, ==, model->nodes->len);
	for_each_node(fabric, node) {
		const struct model_node *truth =
			model_find(model, node_at(fabric, node)->description);

		g_assert_false(node_at(fabric, node)->name_is_shared);
		g_assert_cmphex(node_at(fabric, node)->guid, ==, truth->guid);
		for_each_port_of(fabric, node, port)
			assert_port_equals(fabric, port, truth);
	}
}

void assert_healthy(const struct fabric *fabric)
{
	g_autoptr(GPtrArray) findings = findings_of(fabric);

	g_assert_cmpstr(findings->len ? ((struct finding *)findings->pdata[0])->message : NULL, ==,
			NULL);
	g_assert_true(fabric_summary(fabric).complete);
}

const struct finding *finding_of(const GPtrArray *findings, enum check_id check)
{
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (finding->check == &checks[check] ||
		    (finding = finding_of(finding->related, check)))
			return finding;
	}
	return NULL;
}

bool names_port(const struct finding *finding, const struct fabric *fabric, const char *node,
		unsigned port)
{
	for (guint i = 0; finding && i < finding->ends->len; i++)
		if (g_str_equal(node_of(fabric, finding_end(finding, i))->description, node) &&
		    port_at(fabric, finding_end(finding, i))->number == port)
			return true;
	return false;
}
