#include "runs.h"

#include <glib/gstdio.h>

void site_init(struct site *site)
{
	settings_init(&site->settings);
	g_free(site->settings.folder);
	site->settings.folder = g_dir_make_tmp(NULL, NULL);
	site->time_us = snapshot_time_us() - 365 * G_TIME_SPAN_DAY;
}

void site_clear(struct site *site)
{
	g_autoptr(GDir) folder = g_dir_open(site->settings.folder, 0, NULL);

	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(site->settings.folder, name, NULL);

		g_remove(path);
	}
	g_rmdir(site->settings.folder);
	settings_destroy(&site->settings);
}

struct run *site_begin(struct site *site, enum run_kind kind, struct fabric *fabric)
{
	fabric->source = "test";
	fabric->time_us = site->time_us += G_TIME_SPAN_MINUTE;
	return run_new(kind, &site->settings, fabric);
}

struct run *site_judge(struct site *site, struct run *run)
{
	run_judge(run, (struct save_to){ .folder = site->settings.folder });
	g_assert_cmpstr(run->save_failure, ==, NULL);
	return run;
}

struct run *site_scan(struct site *site, struct fabric *fabric)
{
	return site_judge(site, site_begin(site, RUN_SCAN, fabric));
}

void snapshot_narrow(struct fabric *fabric, const char *name)
{
	uint32_t ends[] = { snapshot_port(fabric, name),
			    peer_of(fabric, snapshot_port(fabric, name)) };

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		port_at(fabric, ends[i])->enabled =
			(struct rate_set){ 1 << 1 | 1 << 4, 1 << SPEED_HDR };
		port_at(fabric, ends[i])->rate.lanes = 1;
	}
}

unsigned count_open(const struct run *run, enum check_id check)
{
	unsigned count = 0;

	for_each_problem(run->problems, problem)
		count += !problem->is_closed && problem->finding->check == &checks[check];
	return count;
}
