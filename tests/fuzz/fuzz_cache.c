#include "fuzzing.h"

#include "import/ibnetdisc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Fabric) fabric = ibnetdisc_load_cache(fuzz_file(data, size), NULL);

	if (fabric)
		fuzz_snapshot(fabric);
	return 0;
}
