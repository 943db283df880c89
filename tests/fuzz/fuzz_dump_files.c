#include "fuzzing.h"

#include "import/import.h"

/* Any file, packed or not, as --from takes it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GPtrArray) files = dump_files_new();
	g_autoptr(GError) error = NULL;
	struct imported imported = { 0 };
	bool is_read = dump_files_read(files, fuzz_file(data, size), "file", &error) &&
		       import_files(files, &imported, &error);

	g_assert_true(is_read == (error == NULL));
	if (is_read)
		fuzz_judge(imported.fabric, NULL, NULL);
	fabric_free(imported.fabric);
	fabric_free(imported.baseline);
	return 0;
}
