#pragma once

/* The command lines that start agents. None of them goes through a shell on this machine. */

#include <glib.h>
#include <stdbool.h>

struct launch_options {
	char **launcher; /* the words of --launcher, or NULL */
	const char *agent_path; /* or NULL for the ibvet-agent beside this program, or else this
				   program */
	double patience_s; /* for an agent to start, or to answer */
};

struct launch {
	char **argv;
	char **environment; /* or NULL for this program's own */
	GPtrArray *hosts; /* borrowed names; one agent will greet for each */
	const char *action; /* what the user should do if an agent does not start */
	/*
	 * Whether it is an srun. That may have to wait for the site's Prolog. It stops copying its
	 * input soon after one task stops reading, and ends if one cannot start.
	 */
	bool is_step;
	gint64 started_us; /* on the monotonic clock; set by whoever starts it */
};

/* Returns the path of the program that launchers are told to run. The caller frees it. */
char *launch_agent_path(const struct launch_options *options);
/* Returns a struct launch for each process to start. The caller frees the array. */
GArray *launches_for(const struct launch_options *options, const GPtrArray *hosts);

/* Returns the nodes of the Slurm job that this runs in as a host list, or NULL. Do not free it. */
const char *slurm_allocation(void);
