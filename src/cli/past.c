/* ibvet history */
#include "store/past.h"

#include "base/error.h"
#include "cli/commands.h"
#include "cli/history.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "report/table.h"

enum {
	SCANS_ON_SCREEN = 10,
	OFFENDERS_ON_SCREEN = 10
};

struct survey {
	struct store *store;
	int64_t since_us;
	bool is_brief;
	const bool *selected;
};

static void scan_rows(const struct report *report, struct row *row)
{
	const struct survey *survey = report->records;

	store_list_scans(survey->store, survey->since_us, survey->is_brief ? SCANS_ON_SCREEN : 0,
			 row);
}

static void offender_rows(const struct report *report, struct row *row)
{
	const struct survey *survey = report->records;

	store_list_offenders(survey->store, survey->since_us,
			     survey->is_brief ? OFFENDERS_ON_SCREEN : 0, row);
}

static void event_rows(const struct report *report, struct row *row)
{
	const struct survey *survey = report->records;

	store_list_events(survey->store, report->fabric, survey->selected, survey->since_us, row);
}

static const struct table scans_table = { "scans", SCAN_LIST_COLUMNS, scan_rows };
static const struct table offenders_table = { "offenders", OFFENDER_COLUMNS, offender_rows };
static const struct table events_table = { "events", EVENT_COLUMNS, event_rows };

static void print_overview(const struct options *options, struct survey *survey)
{
	struct report report = { .records = survey };

	survey->is_brief = format_is(options, "text") && !options->since_us;
	if (format_is(options, "json")) {
		tables_write_json(stdout,
				  (const struct table *[]){ &scans_table, &offenders_table, NULL },
				  &report);
	} else if (format_is(options, "csv")) {
		table_write_csv(stdout, &scans_table, &report);
	} else {
		puts(survey->is_brief ? "The newest scans (--since lists more):" : "Scans:");
		if (!table_write_lines(stdout, &scans_table, &report,
				       "scan,time,kind,source,verdict,errors,warnings,new"))
			puts("None.");
		puts("\nRepeat offenders, by how many times an alarm began and in how many scans "
		     "it stood:");
		if (!table_write_lines(
			    stdout, &offenders_table, &report,
			    "name,port,peer_name,peer_port,times,scans,drops,checks,last"))
			puts("None.");
	}
}

/* By port, or NULL if the snapshot lacks what the operand names. */
static bool *select_in(const struct options *options, struct fabric *fabric, GError **error)
{
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));

	fabric_name_nodes(fabric, options->name_map);
	if (!fabric_select(fabric, options->operands->pdata[0], selections, error))
		return NULL;

	bool *selected = g_new0(bool, fabric->ports->len);

	for (guint i = 0; i < selections->len; i++) {
		struct selection selection = g_array_index(selections, struct selection, i);

		for (unsigned number = 0; number <= node_at(fabric, selection.node)->port_count;
		     number++) {
			uint32_t port = port_index(fabric, selection.node, number);

			selected[port] |= selection.port == NONE || selection.port == port;
		}
	}
	return selected;
}

/* In the newest snapshot that has the node, which may be gone by now. The first error stands. */
static bool *select_in_any(const struct options *options, struct store *store,
			   struct fabric **found, GError **error)
{
	g_autoptr(GArray) scans = store_list_last_sightings(store);
	g_autoptr(GError) first = NULL;

	if (!store_check(store, error))
		return NULL;
	for (guint i = 0; i < scans->len; i++) {
		g_autoptr(Fabric) fabric =
			store_load_baseline(store, g_array_index(scans, int64_t, i), error);

		if (!fabric)
			return NULL;

		bool *selected = select_in(options, fabric, first ? NULL : &first);

		if (selected) {
			*found = g_steal_pointer(&fabric);
			return selected;
		}
	}
	fail(error, "%s", first ? first->message : "the history has no scan of a fabric");
	return NULL;
}

static bool print_timeline(const struct options *options, struct survey *survey, GError **error)
{
	g_autoptr(Fabric) fabric = NULL;
	g_autofree bool *selected = select_in_any(options, survey->store, &fabric, error);
	struct survey narrowed = { survey->store, survey->since_us, false, selected };
	struct report report = { .fabric = fabric, .records = &narrowed };

	if (!selected)
		return false;
	if (format_is(options, "json"))
		tables_write_json(stdout, (const struct table *[]){ &events_table, NULL }, &report);
	else if (format_is(options, "csv"))
		table_write_csv(stdout, &events_table, &report);
	else if (!table_write_lines(stdout, &events_table, &report,
				    "time,scan,name,port,event,detail"))
		puts("Nothing happened there.");
	return true;
}

int run_history(const struct options *options, GError **error)
{
	g_autoptr(Store) store = history_open(options, error);
	struct survey survey = { .store = store, .since_us = options->since_us };

	if (!store)
		return EXIT_COULD_NOT_RUN;
	if (!options->operands->len)
		print_overview(options, &survey);
	else if (!print_timeline(options, &survey, error))
		return EXIT_COULD_NOT_RUN;
	return store_check(store, error) ? 0 : EXIT_COULD_NOT_RUN;
}
