#include "report/files.h"

#include "fabric/error.h"

#include <errno.h>
#include <unistd.h>

enum {
	REPORT_WIDTH = 100
};

/* A fixed name, so that a killed run leaves nothing that the next does not replace. */
static char *draft_path(const char *folder, const struct report_file *file)
{
	return g_strdup_printf("%s/.%s.new", folder, file->name);
}

static bool write_draft(const char *path, const struct report_file *file,
			const struct report *report)
{
	unlink(path);

	FILE *out = fopen(path, "wxe");

	if (!out)
		return false;
	if (file->csv)
		table_write_csv(out, file->csv, report);
	else
		file->write(out, report);

	bool written = !ferror(out);

	return !fclose(out) && written;
}

bool write_files(const char *folder, const struct report_file *files, const struct report *report,
		 GError **error)
{
	bool done = true;

	for (const struct report_file *file = files; done && file->name; file++) {
		g_autofree char *draft = draft_path(folder, file);

		if (!write_draft(draft, file, report))
			done = fail(error, "cannot write %s/%s: %s", folder, file->name,
				    g_strerror(errno));
	}
	for (const struct report_file *file = files; file->name; file++) {
		g_autofree char *draft = draft_path(folder, file);
		g_autofree char *path = g_build_filename(folder, file->name, NULL);

		if (done && rename(draft, path))
			done = fail(error, "cannot replace %s: %s", path, g_strerror(errno));
		if (!done)
			unlink(draft);
	}
	return done;
}

static void write_full_verdict(FILE *out, const struct report *report)
{
	write_verdict(out, report, (struct text_style){ .width = REPORT_WIDTH });
}

bool write_report_files(const char *folder, const struct report *report, GError **error)
{
	static const struct report_file files[] = {
		{ "topology.top", write_topology_top, NULL },
		{ "nodes.csv", NULL, &nodes_table },
		{ "links.csv", NULL, &links_table },
		{ "counters.csv", NULL, &counters_table },
		{ "violations.csv", NULL, &violations_table },
		{ "partitions.csv", NULL, &partitions_table },
		{ "report.txt", write_full_verdict, NULL },
		{ "report.json", write_report_json, NULL },
		{ 0 },
	};

	return write_files(folder, files, report, error);
}
