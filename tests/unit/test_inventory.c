/* What a scan misses of the ones before it, and when an acknowledgement ends. */
#include "problem/acknowledgement.h"
#include "runs.h"

#define TRUNK "leaf1:3"

static struct fabric *without(const char *port)
{
	struct fabric *fabric = snapshot_tree(6, 2, 2);

	if (port)
		snapshot_unlink(fabric, port);
	return fabric;
}

static unsigned down_after(struct site *site, struct fabric *fabric)
{
	g_autoptr(Run) run = site_scan(site, fabric);

	return count_open(run, CHECK_LINK_DOWN);
}

static void test_a_link_is_missed_until_it_is_back(void)
{
	g_auto(Site) site;

	site_init(&site);
	g_assert_cmpuint(down_after(&site, without(NULL)), ==, 0);
	g_assert_cmpuint(down_after(&site, without(TRUNK)), ==, 1);
	site.time_us += 100 * G_TIME_SPAN_DAY;
	g_assert_cmpuint(down_after(&site, without(TRUNK)), ==, 1);
	g_assert_cmpuint(down_after(&site, without(NULL)), ==, 0);
}

static void test_a_scan_that_is_cut_short_teaches_nothing(void)
{
	g_auto(Site) site;
	struct fabric *stopped = without(TRUNK);

	site_init(&site);
	stopped->cut_short = true;
	down_after(&site, without(NULL));
	g_assert_cmpuint(down_after(&site, stopped), ==, 0);
	g_assert_cmpuint(down_after(&site, without(TRUNK)), ==, 1);
}

struct sighting {
	enum severity severity;
	double weight, count, seconds;
};

static struct finding *new_finding(enum check_id check, struct sighting sighting)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new();
	struct finding *finding = finding_add(one, check, sighting.severity, "fault");

	finding->weight = sighting.weight;
	if (sighting.count) {
		finding_add_text(finding, "counter", "symbol_errors");
		finding_add_number(finding, "count", sighting.count);
		finding_add_number(finding, "seconds", sighting.seconds);
	}
	return finding;
}

static void test_what_is_worse(void)
{
	static const struct {
		enum check_id check;
		struct sighting before, now;
		bool holds;
	} cases[] = {
		{ CHECK_HOST_DOWN,
		  { SEVERITY_INFO, 0, 0, 0 },
		  { SEVERITY_WARNING, 0, 0, 0 },
		  true },
		{ CHECK_HOST_DOWN,
		  { SEVERITY_WARNING, 0, 0, 0 },
		  { SEVERITY_ERROR, 0, 0, 0 },
		  false },
		{ CHECK_LINK_WIDTH,
		  { SEVERITY_ERROR, -100, 0, 0 },
		  { SEVERITY_ERROR, -50, 0, 0 },
		  false },
		{ CHECK_LINK_WIDTH,
		  { SEVERITY_ERROR, -50, 0, 0 },
		  { SEVERITY_ERROR, -100, 0, 0 },
		  true },
		{ CHECK_COUNTER_RISING,
		  { SEVERITY_ERROR, 0, 50, 3600 },
		  { SEVERITY_ERROR, 0, 1200, 86400 },
		  true },
		{ CHECK_COUNTER_RISING,
		  { SEVERITY_ERROR, 0, 50, 3600 },
		  { SEVERITY_ERROR, 0, 100, 3600 },
		  false },
		{ CHECK_SWITCH_MISSING,
		  { SEVERITY_ERROR, 8, 0, 0 },
		  { SEVERITY_ERROR, 16, 0, 0 },
		  false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) problems = problems_new();
		struct problem *problem =
			problem_add(problems, new_finding(cases[i].check, cases[i].before));
		struct finding *now = new_finding(cases[i].check, cases[i].now);

		acknowledge(problem, "known", 0);
		acknowledgement_review(problem, now);
		g_assert_cmpint(problem->ack.holds, ==, cases[i].holds);
		finding_free(now);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/inventory/a_link_is_missed_until_it_is_back",
			test_a_link_is_missed_until_it_is_back);
	g_test_add_func("/inventory/a_scan_that_is_cut_short_teaches_nothing",
			test_a_scan_that_is_cut_short_teaches_nothing);
	g_test_add_func("/acknowledgement/what_is_worse", test_what_is_worse);
	return g_test_run();
}
