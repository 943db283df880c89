/* ibvet probe */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "cli/traffic.h"
#include "fabric/lookup.h"
#include "probe/pairs/pairs.h"

static GPtrArray *known_topologies(const struct options *options, GError **error)
{
	g_autoptr(GPtrArray) topologies =
		g_ptr_array_new_with_free_func((GDestroyNotify)fabric_free);
	struct source source;

	if (!options->sources->len)
		history_add_newest_scans(options, topologies);
	else if (source_load(options, false, &source, error))
		g_ptr_array_add(topologies, source.fabric);
	else
		return NULL;
	return g_steal_pointer(&topologies);
}

static int probe_endpoints(const struct options *options, const struct traffic_run *run,
			   GError **error)
{
	g_autoptr(GPtrArray) topologies = known_topologies(options, error);
	g_autoptr(Fabric) fabric = fabric_new();
	struct probe_result result;

	fabric->source = g_get_host_name();
	fabric->time_us = snapshot_time_us();

	bool done = topologies && probe_pairs(&run->request, topologies, fabric, &result, error);

	progress_end();
	return done ? conclude_probe(options, fabric, &result) : EXIT_COULD_NOT_RUN;
}

static bool mark_chosen_links(const struct options *options, const struct fabric *fabric,
			      bool *links, GError **error)
{
	for (guint i = 0; i < options->links->len; i++)
		if (!fabric_select_links(fabric, options->links->pdata[i], links, error)) {
			g_prefix_error(error, "--link: ");
			return false;
		}
	return !options->suspects || history_mark_blamed_links(options, fabric, links, error);
}

static int probe_links(const struct options *options, struct traffic_run *run, GError **error)
{
	g_autoptr(Wire) wire = options->sources->len ? NULL : wire_open(options, error);
	g_autoptr(Fabric) fabric = wire			   ? wire_scan(wire, SCAN_ROUTES, error)
				   : options->sources->len ? source_or_scan(options, 0, error)
							   : NULL;
	g_autofree bool *links = fabric ? g_new0(bool, fabric->ports->len) : NULL;
	struct probe_result result;

	if (!fabric || !mark_chosen_links(options, fabric, links, error))
		return EXIT_COULD_NOT_RUN;
	if (!wire)
		fabric->time_us = snapshot_time_us();
	if (!traffic_run_start(run, options, wire, fabric, options->all_links ? NULL : links,
			       error))
		return EXIT_COULD_NOT_RUN;
	link_probe_run(run->probe);
	traffic_run_finish(run, &result);

	int status = conclude_probe(options, fabric, &result);

	if (!run->awaits_consent)
		return status;
	fflush(stdout);
	fail(error, CONSENT_NEEDED);
	return EXIT_COULD_NOT_RUN;
}

/* A link is judged by what it carries, which takes one test with large messages. */
static bool fits_links(const struct options *options, GError **error)
{
	const struct probe_options *probe = &options->probe;

	if (options->all_links && (options->links->len || options->suspects))
		return fail(
			error,
			"--all-links includes what --link and --suspects choose, so give only one");
	if (probe->pattern || probe->traffic.both_ways)
		return fail(error,
			    "--pattern and --both-ways are for pairs of hosts, not for links");
	if (probe->tests & (probe->tests - 1) ||
	    (probe->tests && is_latency_test(g_bit_nth_lsf(probe->tests, -1))))
		return fail(error, "links take one --test: write_bw, read_bw or send_bw");
	if (probe->sizes->len > 1 ||
	    (probe->sizes->len &&
	     g_array_index(probe->sizes, uint32_t, 0) < options->rules->probe.pass_from_bytes))
		return fail(error, "links take one --size, of %s or more",
			    size_label((uint64_t)options->rules->probe.pass_from_bytes).text);
	return true;
}

int run_probe(const struct options *options, GError **error)
{
	g_auto(TrafficRun) run = { 0 };

	if (!traffic_run_init(&run, options, options->duration_s, error))
		return EXIT_COULD_NOT_RUN;
	if (options->duration_s > MAX_TEST_SECONDS)
		fail(error, "--duration is that of each test, and an hour at most");
	else if (options->all_links || options->links->len || options->suspects)
		return fits_links(options, error) ? probe_links(options, &run, error)
						  : EXIT_COULD_NOT_RUN;
	else if (!run.targets->len)
		fail(error, "name the hosts that may get traffic, such as 'node[01-16]', or run in "
			    "a Slurm job");
	else
		return probe_endpoints(options, &run, error);
	return EXIT_COULD_NOT_RUN;
}
