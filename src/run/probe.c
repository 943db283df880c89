#include "run/probe.h"

#include "base/error.h"
#include "base/terminal.h"
#include "fabric/lookup.h"
#include "probe/pairs/pairs.h"
#include "run/history.h"
#include "run/source.h"

static struct run *judge_probe(const struct settings *settings, struct fabric *fabric,
			       struct probe_result *result)
{
	struct run *run = run_new(RUN_PROBE, settings, fabric);

	fabric->duration_us = snapshot_time_us() - fabric->time_us;
	run_add_probe(run, result);
	run_judge(run,
		  (struct save_to){ .folder = run->probing->is_plan ? NULL : settings->folder });
	return run;
}

static GPtrArray *known_topologies(const struct settings *settings, GError **error)
{
	g_autoptr(GPtrArray) topologies =
		g_ptr_array_new_with_free_func((GDestroyNotify)fabric_free);
	struct source source;

	if (!settings->sources->len)
		history_add_newest_scans(settings, topologies);
	else if (source_load(settings, false, &source, error))
		g_ptr_array_add(topologies, source.fabric);
	else
		return NULL;
	return g_steal_pointer(&topologies);
}

struct run *run_pair_probe(const struct settings *settings, double seconds, GError **error)
{
	g_auto(LinkTest) test = { 0 };
	struct probe_result result;

	if (!link_test_init(&test, settings, seconds, error))
		return NULL;
	if (!test.targets->len) {
		fail(error, "name the hosts that may get traffic, such as 'node[01-16]', or run in "
			    "a Slurm job");
		return NULL;
	}

	g_autoptr(GPtrArray) topologies = known_topologies(settings, error);
	g_autoptr(Fabric) fabric = fabric_new();

	fabric->source = g_get_host_name();
	fabric->time_us = snapshot_time_us();

	bool done = topologies && probe_pairs(&test.request, topologies, fabric, &result, error);

	progress_end();
	return done ? judge_probe(settings, g_steal_pointer(&fabric), &result) : NULL;
}

static bool mark_chosen_links(const struct settings *settings, struct link_choice choice,
			      const struct fabric *fabric, bool *links, GError **error)
{
	for (guint i = 0; i < choice.named->len; i++)
		if (!fabric_select_links(fabric, choice.named->pdata[i], links, error)) {
			g_prefix_error(error, "--link: ");
			return false;
		}
	return !choice.suspects || history_mark_blamed_links(settings, fabric, links, error);
}

struct run *run_link_test(struct link_test *test, struct fabric *fabric)
{
	struct probe_result result;

	link_probe_run(test->probe);
	link_test_finish(test, &result);
	return judge_probe(test->settings, fabric, &result);
}

struct run *run_link_probe(const struct settings *settings, double seconds,
			   struct link_choice choice, GError **error)
{
	g_autoptr(Wire) wire = NULL;
	g_autoptr(Fabric) fabric = NULL;
	g_autofree bool *links = NULL;
	g_auto(LinkTest) test = { 0 };

	if (!link_test_init(&test, settings, seconds, error))
		return NULL;
	fabric = source_or_wire(settings, SCAN_ROUTES, &wire, error);
	links = fabric ? g_new0(bool, fabric->ports->len) : NULL;
	if (!fabric || !mark_chosen_links(settings, choice, fabric, links, error))
		return NULL;
	if (!wire)
		fabric->time_us = snapshot_time_us();
	if (!link_test_start(&test, wire, fabric, choice.all ? NULL : links, error))
		return NULL;
	if (test.awaits_consent)
		fail(error, CONSENT_NEEDED);
	return run_link_test(&test, g_steal_pointer(&fabric));
}
