#include "fuzzing.h"

#include "import/tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Fabric) fabric = fuzz_sample_fabric();

	if (text && text_is_tables(text) && import_tables("tables", text, fabric, NULL))
		fuzz_judge(fabric, NULL, NULL);
	return 0;
}
