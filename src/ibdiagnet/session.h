#pragma once

/* ibvet ibdiagnet: that tool's stages and files, on ibvet's engine and checks. */

#include "ibdiagnet/dump.h"
#include "run/wire.h"

#define IBDIAGNET_FOLDER "/var/tmp/ibdiagnet2"

/* What the flags ask for. */
struct ibdiagnet_request {
	const struct settings *settings;
	GArray *scope;
	const char *topology_path; /* to write, or NULL */
	GRegex *rail_filter; /* of the adapters that --rail_validation reports, or NULL */
	GPtrArray *left_out; /* a sentence for each flag whose report ibvet cannot make */
	unsigned screen_limit;
	bool skips_stage[STAGE_COUNT], skips_step[STEP_COUNT];
	const char *flag_for[STAGE_COUNT]; /* a flag that was given and needs this stage, or NULL */
	enum extended_speeds extended_speeds;
	double pause_s; /* between two samples of the counters; 0 for one sample */
	double ber_reciprocal; /* of the limit of --ber_test; 0 lists every port */
	bool ber_test, clears;
	bool per_lane, resets_phy;
};

/* Runs the stages and writes the files. `program` and `flags` are what was typed. */
bool ibdiagnet_run(const struct ibdiagnet_request *request, const char *program, char **flags,
		   GError **error);
