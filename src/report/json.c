/*
 * JSON, by json-c. A table or a list of ends can have 100,000 entries, so each entry becomes an
 * object only for as long as it takes to print it.
 */
#include "report/table.h"

#include "base/json_fields.h"
#include "fabric/names.h"
#include "fabric/summary.h"
#include "fabric/values.h"

#include <json-c/printbuf.h>
#include <math.h>
#include <string.h>

enum {
	ONE_LINE = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE
};

/* An array that is filled while it is printed, one entry to a line. */
struct lazy_array {
	struct row row; /* first, so that a table's rows lead here */
	const struct report *report;
	char **columns;
	struct printbuf *buffer;
	FILE *out;
	int level;
	bool has_entries;
};

static void print_entry(struct lazy_array *array, json_object *entry)
{
	const char *text = json_object_to_json_string_ext(entry, ONE_LINE);

	sprintbuf(array->buffer, "%s\n%*s", array->has_entries ? "," : "", 2 * (array->level + 1),
		  "");
	printbuf_memappend(array->buffer, text, (int)strlen(text));
	array->has_entries = true;
	/* json-c prints the whole document into this one buffer, so what is in it can go. */
	if (array->out) {
		fwrite(array->buffer->buf, 1, printbuf_length(array->buffer), array->out);
		array->buffer->bpos = 0;
	}
	json_object_put(entry);
}

static json_object *new_list(const char *text)
{
	g_auto(GStrv) items = g_strsplit_set(text, ", ", -1);
	json_object *array = json_object_new_array();

	for (char **item = items; *item; item++)
		json_object_array_add(array, json_object_new_string(*item));
	return array;
}

static void print_row(struct row *row)
{
	struct lazy_array *array = (struct lazy_array *)row;
	json_object *entry = json_object_new_object();

	for (unsigned i = 0; i < row->count; i++) {
		const struct cell *cell = &row->cells[i];

		if (cell->type == CELL_INTEGER)
			json_object_object_add(entry, array->columns[i],
					       json_object_new_int64(cell->integer));
		else if (cell->type == CELL_TEXT && cell->is_list)
			set_child(entry, array->columns[i], new_list(cell->text));
		else if (cell->type == CELL_REAL)
			set_number(entry, array->columns[i], cell->real);
		else
			set_text(entry, array->columns[i],
				 cell->type == CELL_TEXT ? cell->text : NULL);
	}
	print_entry(array, entry);
}

/* An endpoint goes by the name that its measurements have. */
static const char *description_of(const struct report *report, const struct finding *finding,
				  uint32_t port)
{
	const struct probing *probing = report->probing;

	for (guint i = 0;
	     probing && probing->is_of_links && finding->check->traits & CHECK_NAMES_ENDPOINTS &&
	     i < probing->endpoints->len;
	     i++)
		if (endpoint_at(probing, i)->port == port)
			return endpoint_at(probing, i)->name;
	return node_of(report->fabric, port)->description;
}

static void print_end(struct lazy_array *array, const struct finding *finding, uint32_t port)
{
	const struct fabric *fabric = array->report->fabric;
	const struct node *node = node_of(fabric, port);
	struct label cage = port_panel_label(fabric, port);
	json_object *entry = json_object_new_object();

	set_number(entry, "node", port_at(fabric, port)->node);
	set_text(entry, "guid", guid_label(node->guid).text);
	set_text(entry, "description", description_of(array->report, finding, port));
	set_text(entry, "name", node->name);
	set_number(entry, "port", port_at(fabric, port)->number);
	if (*cage.text)
		set_text(entry, "cage", cage.text);
	if (find_text_value(fabric, port, VALUE_CABLE_SERIAL))
		set_text(entry, "serial", find_text_value(fabric, port, VALUE_CABLE_SERIAL));
	print_entry(array, entry);
}

static void print_values(struct lazy_array *array, uint32_t port)
{
	const struct fabric *fabric = array->report->fabric;
	json_object *entry = json_object_new_object();

	set_number(entry, "node", port_at(fabric, port)->node);
	set_text(entry, "guid", guid_label(node_of(fabric, port)->guid).text);
	set_text(entry, "name", node_of(fabric, port)->name);
	set_number(entry, "port", port_at(fabric, port)->number);

	json_object *values = set_child(entry, "values", json_object_new_object());

	for_each_value(fabric, port, value)
		set_child(values, value->name,
			  value->type == CELL_TEXT   ? json_object_new_string(value->text)
			  : value->type == CELL_REAL ? new_number(value->real)
						     : json_object_new_int64(value->integer));
	print_entry(array, entry);
}

struct lazy_source {
	const struct report *report;
	const struct table *table; /* either this one's rows */
	const struct finding *finding; /* or this one's ends */
	FILE *out; /* for a table's rows, as they come */
};

static int print_lazy_array(json_object *object, struct printbuf *buffer, int level, int flags)
{
	const struct lazy_source *source = json_object_get_userdata(object);
	g_auto(GStrv) columns = source->table ? g_strsplit(source->table->columns, ",", -1) : NULL;
	struct lazy_array array = { .row.emit = print_row,
				    .report = source->report,
				    .columns = columns,
				    .buffer = buffer,
				    .out = source->out,
				    .level = level };

	printbuf_strappend(buffer, "[");
	for (uint32_t port = 0;
	     source->table == &values_table && port < source->report->fabric->ports->len; port++)
		if (shows_values_of(source->report, port))
			print_values(&array, port);
	if (source->table && source->table != &values_table)
		source->table->rows(source->report, &array.row);
	for (guint i = 0; source->finding && i < source->finding->ends->len; i++)
		print_end(&array, source->finding, finding_end(source->finding, i));
	if (array.has_entries)
		sprintbuf(buffer, "\n%*s", 2 * level, "");
	return printbuf_strappend(buffer, "]");
}

static void free_source(json_object *object, void *source)
{
	g_free(source);
}

static void set_lazy_array(json_object *object, const char *key, struct lazy_source source)
{
	json_object_set_serializer(set_child(object, key, json_object_new_array()),
				   print_lazy_array, g_memdup2(&source, sizeof(source)),
				   free_source);
}

static json_object *new_findings(const struct report *report, const GPtrArray *findings)
{
	json_object *array = json_object_new_array();

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		json_object *object = json_object_new_object();

		set_text(object, "id", finding_id_label(finding).text);
		set_text(object, "check", finding->check->name);
		set_text(object, "severity", severity_name(finding->severity));
		set_text(object, "message", finding->message);
		set_text(object, "action", finding->action);
		set_child(object, "new",
			  finding->since_us ? json_object_new_boolean(finding->is_new) : NULL);
		set_text(object, "since",
			 finding->since_us ? time_label(finding->since_us).text : NULL);
		if (finding->waiver)
			set_text(object, "waiver", finding->waiver);

		json_object *evidence = set_child(object, "evidence", json_object_new_object());

		for (guint e = 0; e < finding->evidence->len; e++) {
			const struct evidence *item = finding_evidence(finding, e);

			if (item->text)
				set_text(evidence, item->key, item->text);
			else
				set_number(evidence, item->key, item->number);
		}
		set_lazy_array(object, "ends", (struct lazy_source){ report, NULL, finding, NULL });
		set_child(object, "related", new_findings(report, finding->related));
		json_object_array_add(array, object);
	}
	return array;
}

static void set_summary(json_object *root, const struct report *report)
{
	const struct fabric *fabric = report->fabric;
	struct summary summary = fabric_summary(fabric);

	set_text(root, "verdict", verdict_name(findings_verdict(report->findings)));

	json_object *scan = set_child(root, "scan", json_object_new_object());

	set_text(scan, "source", fabric->source);
	set_text(scan, "time", time_label(fabric->time_us).text);
	set_number(scan, "seconds", round((double)fabric->duration_us / 1000) / 1000);
	set_text(scan, "compared_with",
		 report->baseline_us ? time_label(report->baseline_us).text : NULL);

	json_object *counts = set_child(root, "fabric", json_object_new_object());

	set_number(counts, "switches", summary.nodes[NODE_SWITCH]);
	set_number(counts, "adapters", summary.nodes[NODE_ADAPTER]);
	set_number(counts, "aggregation_nodes", summary.nodes[NODE_AGGREGATION]);
	set_number(counts, "routers", summary.nodes[NODE_ROUTER]);
	set_number(counts, "links", summary.links);

	json_object *coverage = set_child(root, "coverage", json_object_new_object());

	set_boolean(coverage, "complete", summary.complete);

	json_object *topics = set_child(coverage, "not_checked", json_object_new_array());

	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
		if (summary.not_checked & 1U << topic)
			json_object_array_add(topics, json_object_new_string(topic_name(topic)));
	set_number(coverage, "ports_with_counters", summary.counter_readings[READING_OK]);
}

static void set_soak(json_object *root, const struct soak_result *result)
{
	json_object *soak = set_child(root, "soak", json_object_new_object());

	set_number(soak, "seconds", round(result->totals.seconds * 10) / 10);
	set_number(soak, "planned_seconds", result->planned_seconds);
	set_boolean(soak, "cleared", result->cleared);
	set_boolean(soak, "interrupted", result->interrupted);
	set_number(soak, "errors", (double)result->totals.errors);
	set_number(soak, "links_with_errors", result->totals.links_with_errors);
	set_number(soak, "clean_links", result->totals.clean_links);
	set_child(soak, "ber_bound",
		  result->totals.clean_links ? new_number(result->totals.ber_bound) : NULL);
}

static void set_shape(json_object *root, const struct shape *shape)
{
	json_object *object = set_child(root, "shape", json_object_new_object());
	double ratio = round(shape_oversubscription(shape) * 1000) / 1000;

	set_boolean(object, "tree", shape->tier_count);
	set_child(object, "oversubscription", ratio > 0 ? new_number(ratio) : NULL);

	json_object *tiers = set_child(object, "tiers", json_object_new_array());

	for (unsigned number = 1; number <= shape->tier_count; number++) {
		json_object *tier = append_object(tiers);

		set_number(tier, "tier", number);
		set_number(tier, "switches", shape->tiers[number].switches);
		set_number(tier, "down_gbps", round(shape->tiers[number].down_gbps));
		set_number(tier, "up_gbps", round(shape->tiers[number].up_gbps));
	}
}

static void set_routing(json_object *root, const struct report *report)
{
	const struct route_survey *survey = report->analysis->routes;
	g_autoptr(GArray) loads = route_load_histogram(survey, report->fabric);
	json_object *routing = set_child(root, "routing", json_object_new_object());

	set_number(routing, "pairs", (double)survey->pairs);
	set_number(routing, "paths", (double)survey->paths);
	set_number(routing, "broken_paths", (double)survey->broken_paths);
	set_number(routing, "unknown_paths", (double)survey->unknown_paths);
	set_number(routing, "adaptive_switches", survey->adaptive_switches);
	set_number(routing, "sl", report->analysis->service_level);

	json_object *bins = set_child(routing, "hops", json_object_new_array());

	for (unsigned links = 0; links <= MAX_PATH_LINKS; links++) {
		if (!survey->paths_by_links[links])
			continue;

		json_object *bin = append_object(bins);

		set_number(bin, "links", links);
		set_number(bin, "paths", (double)survey->paths_by_links[links]);
	}
	bins = set_child(routing, "link_loads", json_object_new_array());
	for (guint i = 0; i < loads->len; i++) {
		json_object *bin = append_object(bins);

		set_number(bin, "paths", (double)g_array_index(loads, struct load_bin, i).paths);
		set_number(bin, "links", g_array_index(loads, struct load_bin, i).links);
	}
}

static void set_plan(json_object *root, const struct plan_tally *tally)
{
	json_object *plan = set_child(root, "plan", json_object_new_object());

	set_number(plan, "cables", tally->cables);
	set_number(plan, "in_place", tally->in_place);
	set_number(plan, "with_speed", tally->with_speed);
}

static void set_analysis(json_object *root, const struct report *report)
{
	set_shape(root, report->analysis->shape);
	if (report->analysis->scope)
		set_number(root, "narrowed_to_hosts", report->analysis->scope->host_count);
	if (report->plan.cables)
		set_plan(root, &report->plan);
	if (report->analysis->routes)
		set_routing(root, report);
}

static void set_probe(json_object *root, const struct probing *probing)
{
	json_object *probe = set_child(root, "probe", json_object_new_object());

	set_text(probe, "pattern", probing->pattern);
	set_number(probe, "rails", probing->rails);
	set_number(probe, "rounds", probing->rounds);
	set_boolean(probe, "dry_run", probing->is_plan);
}

void tables_write_json(FILE *out, const struct table *const *tables, const struct report *report)
{
	json_object *root = json_object_new_object();

	set_number(root, "format", JSON_FORMAT_VERSION);
	if (report->findings)
		set_summary(root, report);
	if (report->soak)
		set_soak(root, report->soak);
	if (report->analysis)
		set_analysis(root, report);
	if (report->probing)
		set_probe(root, report->probing);
	for (; *tables; tables++)
		set_lazy_array(root, *tables == &values_table ? "values" : (*tables)->name,
			       (struct lazy_source){ report, *tables, NULL, out });
	if (report->findings)
		set_child(root, "findings", new_findings(report, report->findings));
	fputs(json_object_to_json_string_ext(root, ONE_LINE | JSON_C_TO_STRING_PRETTY), out);
	fputc('\n', out);
	json_object_put(root);
}

void write_report_json(FILE *out, const struct report *report)
{
	const struct table *tables[7] = { &managers_table, &values_table }, **next = &tables[2];

	if (report->fabric->topics & 1U << TOPIC_PARTITIONS)
		*next++ = &partitions_table;
	if (report->probing) {
		*next++ = &endpoints_table;
		*next++ = &measurements_table;
		*next = &probed_links_table;
	}
	tables_write_json(out, tables, report);
}

void write_subject_json(FILE *out, const struct report *report, const char *key,
			json_object *subject)
{
	g_autoptr(json_object) root = json_object_new_object();

	set_number(root, "format", JSON_FORMAT_VERSION);
	set_text(root, "verdict", verdict_name(findings_verdict(report->findings)));
	set_child(root, key, subject);
	set_child(root, "findings", new_findings(report, report->findings));
	fputs(json_object_to_json_string_ext(root, ONE_LINE | JSON_C_TO_STRING_PRETTY), out);
	fputc('\n', out);
}
