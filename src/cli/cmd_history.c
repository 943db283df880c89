/* ibvet history */
#include "store/history.h"

#include "base/error.h"
#include "cli/commands.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "report/table.h"
#include "run/history.h"

enum {
	SCANS_ON_SCREEN = 10,
	OFFENDERS_ON_SCREEN = 10
};

struct listing {
	struct store *store;
	int64_t since_us;
	bool is_brief;
	const struct fabric *fabric;
	const bool *selected; /* by its ports */
};

static void scan_rows(const void *source, struct row *row)
{
	const struct listing *listing = source;

	store_list_scans(listing->store, listing->since_us, listing->is_brief ? SCANS_ON_SCREEN : 0,
			 row);
}

static void offender_rows(const void *source, struct row *row)
{
	const struct listing *listing = source;

	store_list_offenders(listing->store, listing->since_us,
			     listing->is_brief ? OFFENDERS_ON_SCREEN : 0, row);
}

static void event_rows(const void *source, struct row *row)
{
	const struct listing *listing = source;

	store_list_events(listing->store, listing->fabric, listing->selected, listing->since_us,
			  row);
}

static const struct table scans_table = { "scans", SCAN_LIST_COLUMNS, scan_rows };
static const struct table offenders_table = { "offenders", OFFENDER_COLUMNS, offender_rows };
static const struct table events_table = { "events", EVENT_COLUMNS, event_rows };

static void print_overview(const struct options *options, struct listing *listing)
{

	listing->is_brief = format_is(options, "text") && !options->settings.since_us;
	if (!print_all_as_data(options,
			       (const struct table *[]){ &scans_table, &offenders_table, NULL },
			       &scans_table, listing)) {
		puts(listing->is_brief ? "The newest scans (--since lists more):" : "Scans:");
		if (!table_write_lines(stdout, &scans_table, listing,
				       "scan,time,kind,source,verdict,errors,warnings,new"))
			puts("None.");
		puts("\nRepeat offenders, by how many times an alarm began and in how many scans "
		     "it stood:");
		if (!table_write_lines(
			    stdout, &offenders_table, listing,
			    "name,port,peer_name,peer_port,times,scans,drops,checks,last"))
			puts("None.");
	}
}

/* By port, or NULL if the snapshot lacks what the operand names. */
static bool *select_in(const struct options *options, struct fabric *fabric, GError **error)
{
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));

	fabric_name_nodes(fabric, options->settings.name_map);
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

static bool print_timeline(const struct options *options, struct listing *listing, GError **error)
{
	g_autoptr(Fabric) fabric = NULL;
	g_autofree bool *selected = select_in_any(options, listing->store, &fabric, error);
	struct listing narrowed = { listing->store, listing->since_us, false, fabric, selected };

	if (!selected)
		return false;
	if (print_as_data(options, &events_table, &narrowed))
		return true;
	if (!table_write_lines(stdout, &events_table, &narrowed,
			       "time,scan,name,port,event,detail"))
		puts("Nothing happened there.");
	return true;
}

int cmd_history(const struct options *options, GError **error)
{
	g_autoptr(Store) store = history_open(&options->settings, error);
	struct listing listing = { .store = store, .since_us = options->settings.since_us };

	if (!store)
		return EXIT_COULD_NOT_RUN;
	if (!options->operands->len)
		print_overview(options, &listing);
	else if (!print_timeline(options, &listing, error))
		return EXIT_COULD_NOT_RUN;
	return store_check(store, error) ? 0 : EXIT_COULD_NOT_RUN;
}
