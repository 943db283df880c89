/* ibvet plugins */
#include "plugin/plugins.h"

#include "cli/commands.h"
#include "report/table.h"

static void plugin_rows(const void *source, struct row *row)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < plugins_loaded()->len; i++) {
		const struct plugin *plugin = plugins_loaded()->pdata[i];

		g_string_truncate(names, 0);
		for (const struct ibvet_check *const *check = plugin->known.checks; check && *check;
		     check++)
			g_string_append_printf(names, "%s%s", names->len ? " " : "",
					       (*check)->name);
		put_text(row, plugin->known.name);
		put_text(row, plugin->known.version);
		put_text(row, plugin->known.summary);
		put_text(row, names->str);
		mark_as_list(row);
		put_text(row, plugin->path);
		row_end(row);
	}
}

int cmd_plugins(const struct options *options, GError **error)
{
	static const struct table table = { "plugins", "name,version,summary,checks,path",
					    plugin_rows };
	int status = options->lacks_a_plugin ? SEVERITY_WARNING : 0;

	if (print_as_data(options, &table, NULL))
		return status;
	if (plugins_loaded()->len)
		table_write_lines(stdout, &table, NULL, "name,version,summary,path");
	else
		puts("No plugin is installed.");
	return status;
}
