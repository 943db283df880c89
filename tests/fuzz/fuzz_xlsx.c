/*
 * The input is a workbook. Or else it is the XML of one, which a fuzzer can change without
 * breaking a checksum: each member has its name on the first line, and ends in a form feed.
 */
#include "fuzzing.h"

#include "import/import.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

static la_ssize_t append(struct archive *zip, void *bytes, const void *data, size_t size)
{
	g_byte_array_append(bytes, data, size);
	return (la_ssize_t)size;
}

static void add_member(struct archive *zip, char *content)
{
	struct archive_entry *entry = archive_entry_new();
	const char *name = strsep(&content, "\n");

	archive_entry_set_pathname(entry, name);
	archive_entry_set_filetype(entry, AE_IFREG);
	if (content && archive_write_header(zip, entry) == ARCHIVE_OK)
		archive_write_data(zip, content, strlen(content));
	archive_entry_free(entry);
}

static const char *zipped_file(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) members = g_strsplit(text ?: "", "\f", 16);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct archive *zip = archive_write_new();

	archive_write_set_format_zip(zip);
	archive_write_set_bytes_per_block(zip, 0);
	archive_write_open(zip, bytes, NULL, append, NULL);
	for (char **member = members; *member; member++)
		if (g_ascii_isalpha(**member))
			add_member(zip, *member);
	archive_write_free(zip);
	return fuzz_file(bytes->data, bytes->len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct fabric *fabric;
	const char *path = size && *data == 'P' ? fuzz_file(data, size) : zipped_file(data, size);
	g_autoptr(Plan) plan = plan_new();
	g_autoptr(GError) error = NULL;

	if (!fabric)
		fabric = fuzz_sample_fabric();
	if (import_xlsx_plan(path, plan, &error))
		fuzz_judge(fabric, NULL, plan);
	return 0;
}
