/* When a problem opens, goes on and closes. */
#include "runs.h"
#include "scanning.h"

#define CABLE "leaf1:3"

static struct fabric *healthy(void)
{
	return snapshot_tree(6, 2, 2);
}

static struct fabric *with_narrow_cable(void)
{
	struct fabric *fabric = healthy();

	snapshot_narrow(fabric, CABLE);
	return fabric;
}

static unsigned open_after(struct site *site, struct fabric *fabric)
{
	g_autoptr(Run) run = site_scan(site, fabric);

	return count_open(run, CHECK_LINK_WIDTH);
}

/* When the narrow link's problem began, in runs before this one. */
static int64_t age_after(struct site *site, struct fabric *fabric)
{
	g_autoptr(Run) run = site_scan(site, fabric);
	const struct finding *finding = finding_of(run->findings, CHECK_LINK_WIDTH);

	g_assert_cmpint(finding->is_new, ==, finding->since_us == site->time_us);
	return (site->time_us - finding->since_us) / G_TIME_SPAN_MINUTE;
}

static void test_it_ages_until_it_is_mended_and_returns_as_new(void)
{
	g_auto(Site) site;

	site_init(&site);
	g_assert_cmpint(age_after(&site, with_narrow_cable()), ==, 0);
	g_assert_cmpint(age_after(&site, with_narrow_cable()), ==, 1);
	g_assert_cmpuint(open_after(&site, healthy()), ==, 0);
	g_assert_cmpint(age_after(&site, with_narrow_cable()), ==, 0);
}

static void test_runs_that_did_not_look_leave_it_open(void)
{
	g_auto(Site) site;
	struct fabric *unplugged = healthy(), *stopped = healthy();

	site_init(&site);
	age_after(&site, with_narrow_cable());
	snapshot_unlink(unplugged, CABLE);
	g_assert_cmpuint(open_after(&site, unplugged), ==, 1);
	stopped->cut_short = true;
	g_assert_cmpuint(open_after(&site, stopped), ==, 1);

	g_autoptr(Run) clear = site_begin(&site, RUN_CLEAR, healthy());

	clear->serves_a_clear = true;
	g_assert_cmpuint(count_open(site_judge(&site, clear), CHECK_LINK_WIDTH), ==, 1);
	g_ptr_array_add(site.settings.hosts, g_strdup("node0"));
	g_assert_cmpuint(open_after(&site, healthy()), ==, 1);
	g_ptr_array_set_size(site.settings.hosts, 0);
	g_assert_cmpint(age_after(&site, with_narrow_cable()), ==, 5);
}

static void test_a_cable_keeps_its_problem_when_one_end_is_replaced(void)
{
	g_auto(Site) site;
	struct fabric *replaced = with_narrow_cable();

	site_init(&site);
	age_after(&site, with_narrow_cable());
	node_at(replaced, snapshot_node(replaced, "leaf1"))->guid = 0xabcdef;
	g_assert_cmpint(age_after(&site, replaced), ==, 1);
	g_assert_cmpuint(open_after(&site, with_narrow_cable()), ==, 1);
}

static void test_an_older_scan_does_not_close_it(void)
{
	g_auto(Site) site;

	site_init(&site);
	age_after(&site, with_narrow_cable());
	site.time_us -= 2 * G_TIME_SPAN_MINUTE;
	g_assert_cmpuint(open_after(&site, healthy()), ==, 1);
}

static struct fabric *with_narrow_leaves(unsigned first)
{
	struct fabric *fabric = healthy();

	for (unsigned leaf = first; leaf < 6; leaf++)
		snapshot_narrow(fabric, label_printf("leaf%u:3", leaf).text);
	return fabric;
}

static void test_folding_changes_no_age_and_members_no_id(void)
{
	g_auto(Site) site;

	site_init(&site);
	g_assert_cmpuint(open_after(&site, with_narrow_leaves(2)), ==, 4);

	g_autoptr(Run) six = site_scan(&site, with_narrow_leaves(0));
	g_autoptr(Run) five = site_scan(&site, with_narrow_leaves(1));
	const struct finding *before = six->findings->pdata[0], *after = five->findings->pdata[0];

	g_assert_cmpuint(before->folded, ==, 6);
	g_assert_cmpuint(after->folded, ==, 5);
	g_assert_cmphex(before->id, ==, after->id);
	g_assert_cmpint(age_after(&site, with_narrow_leaves(2)), ==, 3);
}

static void test_a_shared_lid_ends_when_one_of_its_ports_is_gone(void)
{
	g_auto(Site) site;
	struct fabric *shared = snapshot_tree(3, 2, 2);

	site_init(&site);
	port_at(shared, snapshot_port(shared, "node5"))->lid =
		lid_of(shared, snapshot_port(shared, "node0"));

	g_autoptr(Run) before = site_scan(&site, shared);
	struct fabric *replaced = snapshot_tree(3, 2, 2);

	node_at(replaced, snapshot_node(replaced, "node5"))->guid = 0xabcdef;

	g_autoptr(Run) after = site_scan(&site, replaced);

	g_assert_cmpuint(count_open(before, CHECK_DUPLICATE_LID), ==, 2);
	g_assert_cmpuint(count_open(after, CHECK_DUPLICATE_LID), ==, 0);
}

/* A probe that gave this status to both directions of the cable. */
static unsigned slow_after_probe(struct site *site, enum link_status status)
{
	struct fabric *fabric = healthy();
	g_autoptr(Run) run = site_begin(site, RUN_PROBE, fabric);
	struct probe_result result = { probing_new(), findings_new() };
	uint32_t port = snapshot_port(fabric, CABLE);
	struct probed_link links[] = { { .port = port, .status = status },
				       { .port = peer_of(fabric, port), .status = status } };

	result.probing->pattern = "links";
	result.probing->is_of_links = true;
	g_array_append_vals(result.probing->links, links, G_N_ELEMENTS(links));
	if (status == LINK_SLOW)
		finding_add_link(
			finding_add(result.findings, CHECK_SLOW_LINK, SEVERITY_ERROR, "is slow"),
			fabric, port);
	run_add_probe(run, &result);
	return count_open(site_judge(site, run), CHECK_SLOW_LINK);
}

static void test_only_traffic_that_fills_it_clears_a_slow_cable(void)
{
	g_auto(Site) site;

	site_init(&site);
	g_assert_cmpuint(slow_after_probe(&site, LINK_SLOW), ==, 1);

	g_autoptr(Run) scan = site_scan(&site, healthy());

	g_assert_cmpuint(count_open(scan, CHECK_SLOW_LINK), ==, 1);
	g_assert_cmpuint(slow_after_probe(&site, LINK_PARTLY_TESTED), ==, 1);
	g_assert_cmpuint(slow_after_probe(&site, LINK_OK), ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/problems/it_ages_until_it_is_mended_and_returns_as_new",
			test_it_ages_until_it_is_mended_and_returns_as_new);
	g_test_add_func("/problems/runs_that_did_not_look_leave_it_open",
			test_runs_that_did_not_look_leave_it_open);
	g_test_add_func("/problems/a_cable_keeps_its_problem_when_one_end_is_replaced",
			test_a_cable_keeps_its_problem_when_one_end_is_replaced);
	g_test_add_func("/problems/an_older_scan_does_not_close_it",
			test_an_older_scan_does_not_close_it);
	g_test_add_func("/problems/folding_changes_no_age_and_members_no_id",
			test_folding_changes_no_age_and_members_no_id);
	g_test_add_func("/problems/a_shared_lid_ends_when_one_of_its_ports_is_gone",
			test_a_shared_lid_ends_when_one_of_its_ports_is_gone);
	g_test_add_func("/problems/only_traffic_that_fills_it_clears_a_slow_cable",
			test_only_traffic_that_fills_it_clears_a_slow_cable);
	return g_test_run();
}
