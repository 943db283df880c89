/* A run is loaded as it was saved, and costs no more in a long history. */
#include "runs.h"

#include "import/sql_rules.h"
#include "report/report.h"
#include "store/store.h"

#include <sqlite3.h>

static char *json_of(const struct run *run)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	write_report_json(out, run);
	fclose(out);
	return text;
}

static void assert_loads_as_saved(struct site *site, const struct run *run)
{
	g_autoptr(Run) loaded = run_report_again(&site->settings, NEWEST_SCAN, NULL);
	g_autofree char *before = json_of(run), *after = json_of(loaded);

	g_assert_cmpstr(after, ==, before);
}

static void test_scope_and_service_level_are_kept(void)
{
	g_auto(Site) site;
	struct fabric *fabric = snapshot_tree(3, 2, 2);

	site_init(&site);
	snapshot_narrow(fabric, "leaf2:3");
	g_ptr_array_add(site.settings.hosts, g_strdup("node0"));
	g_ptr_array_add(site.settings.hosts, g_strdup("node2"));
	site.settings.service_level = 3;

	g_autoptr(Run) run = site_scan(&site, fabric);

	g_assert_cmpuint(findings_verdict(run->findings), ==, SEVERITY_INFO);
	g_assert_cmpuint(run->analysis->routes->paths, ==, 2);
	g_ptr_array_set_size(site.settings.hosts, 0);
	site.settings.service_level = 0;
	assert_loads_as_saved(&site, run);
}

static void test_an_end_outside_the_snapshot_is_kept(void)
{
	g_auto(Site) site;

	site_init(&site);

	g_autoptr(Run) run = site_begin(&site, RUN_SCAN, snapshot_tree(3, 2, 2));
	struct finding *finding =
		finding_add(run->findings, CHECK_SLOW_LINK, SEVERITY_ERROR, "is slow");
	struct end gone = end_named("gone", 0xabc, 7);

	gone.precedes_far_end = true;
	g_array_append_val(finding->ends, gone);
	finding_add_end(finding, snapshot_port(run->fabric, "leaf2:3"));
	assert_loads_as_saved(&site, site_judge(&site, run));
}

static void test_an_interrupted_probe_does_not_cut_its_scan_short(void)
{
	g_auto(Site) site;
	struct probe_result result = { probing_new(), findings_new() };

	site_init(&site);

	g_autoptr(Run) run = site_begin(&site, RUN_SCAN, snapshot_tree(3, 2, 2));

	result.probing->pattern = "links";
	result.probing->was_interrupted = true;
	run_add_probe(run, &result);
	assert_loads_as_saved(&site, site_judge(&site, run));
	g_assert_cmpuint(findings_verdict(run->findings), ==, SEVERITY_WARNING);
	g_assert_false(run->fabric->cut_short);
}

static void add_endpoint(struct probing *probing, const struct fabric *fabric, const char *name)
{
	struct endpoint endpoint = { name, name, "mlx5_0", 1, .port = snapshot_port(fabric, name) };

	g_array_append_val(probing->endpoints, endpoint);
}

static void test_pass_marks_and_the_source_of_routes_are_kept(void)
{
	g_auto(Site) site;
	struct probing *probing = probing_new();
	const struct measurement taken[] = {
		{ 0, 1, 1, .figure = 95, .status = MEASUREMENT_OK, .is_shared = true },
		{ 1, 0, 1, .figure = 190, .status = MEASUREMENT_OK, .pass_mark = 184.2F,
		  .uses_all_rails = true },
	};

	site_init(&site);

	g_autoptr(Run) run = site_begin(&site, RUN_SCAN, snapshot_tree(3, 2, 2));

	add_endpoint(probing, run->fabric, "node0");
	add_endpoint(probing, run->fabric, "node2");
	g_array_append_vals(probing->measurements, taken, G_N_ELEMENTS(taken));
	probing->pattern = "cover";
	probing->rails = probing->rounds = probing->unrouted_endpoints = 1;
	probing->routes = ROUTES_STORED;
	probing->routes_time_us = G_TIME_SPAN_DAY;
	probing->noise = 0.045F;
	run_add_probe(run, &(struct probe_result){ probing, findings_new() });
	assert_loads_as_saved(&site, site_judge(&site, run));

	g_autofree char *json = json_of(run);

	g_assert_true(
		g_pattern_match_simple("*\"stored\"*1970-01-02T*noise_percent\": 4.5*", json));
	g_assert_true(g_pattern_match_simple("*pass_mark\": null*pass_mark\": 184.2*", json));
}

static void test_a_failure_to_save_is_a_finding_and_keeps_the_problems(void)
{
	g_auto(Site) site;
	struct fabric *fabric = snapshot_tree(3, 2, 2);

	site_init(&site);
	snapshot_narrow(fabric, "leaf2:3");

	g_autoptr(Run) run = site_begin(&site, RUN_SCAN, fabric);

	run_judge(run, (struct save_to){ .folder = "/dev/null/out" });
	g_assert_null(run->folder);
	g_assert_cmpuint(count_open(run, CHECK_SCAN_NOT_SAVED), ==, 1);
	g_assert_cmpuint(count_open(run, CHECK_LINK_WIDTH), ==, 1);
}

static int64_t steps;

static int add_steps(unsigned event, void *context, void *statement, void *time)
{
	steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
	return 0;
}

static int count_steps(sqlite3 *handle, char **message, const void *api)
{
	return sqlite3_trace_v2(handle, SQLITE_TRACE_PROFILE, add_steps, NULL);
}

static int64_t steps_of_a_scan(struct site *site)
{
	struct fabric *fabric = snapshot_tree(8, 4, 16);

	g_array_append_vals(fabric->managers,
			    &(struct manager){ fabric->origin, 0, READING_OK, SM_MASTER, 1 }, 1);
	steps = 0;
	run_free(site_scan(site, fabric));
	return steps;
}

/* Thinning lists the stored scans, but nothing may read their nodes, ports or counters. */
static void test_stored_scans_cost_only_their_own_rows(void)
{
	enum {
		SCANS = 30,
		STEPS_FOR_A_ROW = 50
	};
	g_auto(Site) site;

	site_init(&site);
	sql_rules_add_installed(site.settings.rules->queries);
	g_assert_cmpuint(site.settings.rules->queries->len, >, 0);
	sqlite3_auto_extension((void (*)(void))count_steps);
	steps_of_a_scan(&site);

	int64_t early = steps_of_a_scan(&site);

	for (int i = 0; i < SCANS; i++)
		steps_of_a_scan(&site);
	g_assert_cmpint(early, >, 0);
	g_assert_cmpint(steps_of_a_scan(&site) - early, <, SCANS * STEPS_FOR_A_ROW);
	sqlite3_reset_auto_extension();
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/runs/scope_and_service_level_are_kept",
			test_scope_and_service_level_are_kept);
	g_test_add_func("/runs/an_end_outside_the_snapshot_is_kept",
			test_an_end_outside_the_snapshot_is_kept);
	g_test_add_func("/runs/an_interrupted_probe_does_not_cut_its_scan_short",
			test_an_interrupted_probe_does_not_cut_its_scan_short);
	g_test_add_func("/runs/pass_marks_and_the_source_of_routes_are_kept",
			test_pass_marks_and_the_source_of_routes_are_kept);
	g_test_add_func("/runs/a_failure_to_save_is_a_finding_and_keeps_the_problems",
			test_a_failure_to_save_is_a_finding_and_keeps_the_problems);
	g_test_add_func("/runs/stored_scans_cost_only_their_own_rows",
			test_stored_scans_cost_only_their_own_rows);
	return g_test_run();
}
