#include "fuzzing.h"

#include "import/counter_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Fabric) fabric = fuzz_sample_fabric();

	if (text && import_counters("counters", text, fabric, NULL))
		fuzz_judge(fabric, NULL, NULL);
	return 0;
}
