#include "fuzzing.h"

#include "fabric/names.h"
#include "import/name_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(GHashTable) map = name_map_new();

	if (text && name_map_parse(map, text, NULL)) {
		g_autoptr(Fabric) fabric = fuzz_sample_fabric();

		fabric_name_nodes(fabric, map);
		fuzz_snapshot(fabric);
	}
	return 0;
}
