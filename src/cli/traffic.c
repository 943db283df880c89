#include "cli/traffic.h"

#include "base/error.h"
#include "cli/terminal.h"
#include "fabric/lookup.h"

enum {
	QUIET_START_US = 1000000
};

static bool show_progress(const char *text)
{
	static int64_t quiet_until_us;

	if (!quiet_until_us)
		quiet_until_us = g_get_monotonic_time() + QUIET_START_US;
	if (g_get_monotonic_time() >= quiet_until_us)
		progress_show("%s", text);
	return !interrupt_count();
}

static bool add_all(GArray *targets, const GPtrArray *lists, GError **error)
{
	for (guint i = 0; i < lists->len; i++)
		if (!targets_add(targets, lists->pdata[i], error))
			return false;
	return true;
}

bool traffic_run_init(struct traffic_run *run, const struct options *options, double seconds,
		      GError **error)
{
	*run = (struct traffic_run){ .settings = options->probe, .targets = targets_new() };
	run->request = (struct probe_request){ &run->settings, options->rules, run->targets,
					       show_progress, false };
	run->settings.traffic.seconds = seconds;
	run->settings.traffic.service_level = options->service_level;
	if (!add_all(run->targets, options->operands, error) ||
	    !add_all(run->targets, options->hosts, error))
		return false;
	for (guint i = 0; i < options->listed_targets->len; i++)
		targets_add(run->targets, target_at(options->listed_targets, i)->typed, NULL);
	if (!run->targets->len && !targets_add_job(run->targets, error))
		return false;
	targets_finish(run->targets);
	interrupts_catch();
	return true;
}

void traffic_run_clear(struct traffic_run *run)
{
	if (run->probe)
		traffic_run_finish(run, NULL);
	g_clear_pointer(&run->targets, g_array_unref);
}

static bool read_counters(void *context, const bool *selected)
{
	struct traffic_run *run = context;

	return wire_read_counters(run->wire, run->fabric, selected, 0, NULL);
}

bool traffic_run_start(struct traffic_run *run, const struct options *options, struct wire *wire,
		       struct fabric *fabric, const bool *links, GError **error)
{
	if (fabric->cut_short)
		return fail(error, "the scan was cut short, so no traffic was sent");
	if (!(fabric->topics & 1U << TOPIC_ROUTING))
		return fail(error, "%s has no forwarding tables; add them with another --from",
			    fabric->source);
	run->wire = wire;
	run->fabric = fabric;
	run->links = (struct link_request){ links, wire ? read_counters : NULL, run };
	if (!run->targets->len) {
		GArray *chosen = choose_hosts(&run->request, &run->links, fabric);

		g_array_unref(run->targets);
		run->request.targets = run->targets = chosen;
		run->request.targets_are_chosen = true;
		run->awaits_consent = chosen->len && !options->yes && !run->settings.dry_run;
		run->settings.dry_run |= run->awaits_consent;
	}
	run->probe = link_probe_start(&run->request, &run->links, fabric, error);
	progress_end();
	return run->probe;
}

void traffic_run_finish(struct traffic_run *run, struct probe_result *result)
{
	link_probe_finish(g_steal_pointer(&run->probe), result);
	progress_end();
}

bool mark_blamed_links(const GPtrArray *findings, const struct fabric *fabric, bool *links)
{
	bool any = false;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		bool blames = finding->severity > SEVERITY_INFO &&
			      finding->check->traits & CHECK_BLAMES_CABLE;

		for (guint end = 0; blames && end < finding->ends->len; end++)
			any |= mark_link(fabric, finding_end(finding, end), links);
		any |= mark_blamed_links(finding->related, fabric, links);
	}
	return any;
}
