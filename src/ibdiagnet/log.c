#include "ibdiagnet/log.h"

#include "fabric/summary.h"

enum {
	MAX_LANES = 12
};

static const char marks[] = {
	[SEVERITY_INFO] = 'I', [SEVERITY_WARNING] = 'W', [SEVERITY_ERROR] = 'E'
};

void log_write_banner(FILE *out, const struct dump *dump)
{
	fprintf(out,
		"Running version:   " DUMP_VERSIONS "\n"
		"Running command:   %s %s\n"
		"Running timestamp: %s\n\n",
		dump->program, dump->arguments, dump_time_label(dump->started_us).text);
	dump_write_label_legend(out, "");
	fputs("----------\n"
	      "This is ibvet, not NVIDIA's ibdiagnet. ibvet-ibdiagnet(1) says what differs.\n\n",
	      out);
}

void log_write_title(FILE *out, const char *title)
{
	fprintf(out, "---------------------------------------------\n%s\n", title);
}

static void write_events(FILE *out, const struct dump *dump, enum stage_step step,
			 enum severity severity, unsigned limit)
{
	unsigned count = 0;

	for (guint i = 0; i < dump->events[step]->len; i++) {
		const struct event *event = event_at(dump, step, i);

		if (event->severity == severity && count++ < limit)
			fprintf(out, "-%c- %s%s%s\n", marks[severity],
				event->subject ? event->subject : "", event->subject ? " - " : "",
				event->text);
	}
	if (count > limit && severity == SEVERITY_INFO)
		fputs("-I- All other notes can be found in " DUMP_FILE("log") "\n", out);
	else if (count > limit)
		fprintf(out, "-I- All other %ss can be found in " DUMP_FILE("db_csv") "\n",
			severity_name(severity));
}

void log_write_step(FILE *out, const struct dump *dump, enum stage_step step, unsigned limit)
{
	const char *title = step_infos[step].title;

	if (dump_count_events(dump, step, SEVERITY_ERROR))
		fprintf(out, "-E- %s finished with errors\n", title);
	else if (dump_count_events(dump, step, SEVERITY_WARNING))
		fprintf(out, "-W- %s finished with warnings\n", title);
	else
		fprintf(out, "-I- %s finished successfully\n", title);
	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_INFO; severity--)
		write_events(out, dump, step, severity, limit);
	fputc('\n', out);
}

static void write_total(FILE *out, const char *label, unsigned count)
{
	fprintf(out, "%-24s: %u\n", label, count);
}

static void write_links_by_rate(FILE *out, const struct fabric *fabric)
{
	unsigned links[MAX_LANES + 1][SPEED_COUNT] = { 0 };

	for_each_link(fabric, port) {
		struct rate rate = link_rate(fabric, port);

		links[rate.lanes][rate.speed]++;
	}
	for (struct rate rate = { 0 }; rate.lanes <= MAX_LANES; rate.lanes++)
		for (rate.speed = 0; rate.speed < SPEED_COUNT; rate.speed++)
			if (links[rate.lanes][rate.speed])
				write_total(out,
					    label_printf("Links at %s%s",
							 dump_width_label(rate).text,
							 dump_speed_name(rate))
						    .text,
					    links[rate.lanes][rate.speed]);
}

static void write_managers(FILE *out, const struct fabric *fabric, enum manager_state state,
			   const char *label, const char *none)
{
	for (uint32_t i = 0; i < fabric->managers->len; i++) {
		const struct manager *manager = manager_at(fabric, i);
		const struct port *port = port_at(fabric, manager->port);
		const struct node *node = node_at(fabric, port->node);

		if (manager->reading != READING_OK || manager->state != state)
			continue;
		fprintf(out,
			"%s Port=%u LID=%u GUID=%s devid=%u Priority:%u Node_Type=%s "
			"Node_Description=%s\n",
			label, port->number, port->lid, guid_label(port->guid).text,
			node->device_id, manager->priority, dump_type_name(node),
			node->description);
		none = NULL;
	}
	if (none)
		fprintf(out, "%s %s\n", label, none);
}

static void write_fabric_summary(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;
	struct summary summary = fabric_summary(fabric);

	log_write_title(out, "Fabric Summary\n");
	write_total(out, "Total Nodes", fabric->nodes->len);
	write_total(out, "IB Switches", summary.nodes[NODE_SWITCH]);
	write_total(out, "IB Channel Adapters", summary.nodes[NODE_ADAPTER]);
	write_total(out, "IB Aggregation Nodes", summary.nodes[NODE_AGGREGATION]);
	write_total(out, "IB Routers", summary.nodes[NODE_ROUTER]);
	fputc('\n', out);
	write_total(out, "Total number of links", summary.links);
	write_links_by_rate(out, fabric);
	fputc('\n', out);
	if (!dump->stages[STAGE_MANAGERS].ran)
		return;
	write_managers(out, fabric, SM_MASTER, "Master SM:", "No Master SM");
	write_managers(out, fabric, SM_STANDBY, "Standby SM :", "No Standby SM");
	fputc('\n', out);
}

static void write_stage_row(FILE *out, const struct dump *dump, enum stage stage)
{
	unsigned warnings = 0, errors = 0;

	for (enum stage_step step = 0; step < STEP_COUNT; step++)
		if (step_infos[step].stage == stage) {
			warnings += dump_count_events(dump, step, SEVERITY_WARNING);
			errors += dump_count_events(dump, step, SEVERITY_ERROR);
		}
	fprintf(out, "-I- %-35s %-10u %-10u%s\n", stage_infos[stage].title, warnings, errors,
		dump_unchecked(dump, stage) ? " Not checked" : "");
}

void log_write_summaries(FILE *out, const struct dump *dump)
{
	write_fabric_summary(out, dump);
	log_write_title(out, "Summary");
	fprintf(out, "-I- %-35s %-10s %-10s %-10s\n", "Stage", "Warnings", "Errors", "Comment");
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (dump->stages[stage].ran)
			write_stage_row(out, dump, stage);
	fputc('\n', out);
}
