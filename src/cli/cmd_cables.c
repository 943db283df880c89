/* ibvet cables */
#include "cli/commands.h"
#include "fabric/lookup.h"
#include "plugin/plugins.h"
#include "report/cables.h"
#include "run/cables.h"
#include "run/clear.h"
#include "run/verdict.h"

enum {
	DEFAULT_LINES = 20
};

int cmd_cables(const struct options *options, GError **error)
{
	g_autoptr(Run) run = run_for_cables(&options->settings, error);

	if (!run)
		return EXIT_COULD_NOT_RUN;

	const struct fabric *fabric = run->fabric;
	g_autofree bool *selected =
		options->operands->len ? g_new0(bool, fabric->ports->len) : NULL;

	for (guint i = 0; i < options->operands->len; i++)
		if (!select_links_or_hosts(fabric, options->operands->pdata[i], selected, error))
			return EXIT_COULD_NOT_RUN;

	g_autoptr(GArray) margins = plugins_find_margins(run);
	g_autoptr(GArray) links = rank_cables(fabric, margins, selected);
	unsigned most = options->count ?: format_is(options, "text") ? DEFAULT_LINES : links->len;
	struct cable_list list = { fabric, margins, links, MIN(most, links->len) };
	bool is_partial = fabric_has_gaps(fabric) || fabric->cut_short;

	if (!print_as_data(options, &cables_table, &list))
		write_cables(stdout, &list);
	if (is_partial)
		g_message("part of the fabric was not read, so links may be missing");
	return is_partial || !count_cables_with_margin(&list) ? SEVERITY_WARNING : 0;
}
