#include "fuzzing.h"

#include "mad/keys.h"

#include <infiniband/mad.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);

	if (!text)
		return 0;

	struct keys *keys = keys_new();

	keys_set_default(keys, IB_SMI_DIRECT_CLASS, text, NULL);
	keys_add_file(keys, IB_SMI_DIRECT_CLASS, text, NULL);
	keys_add_file(keys, VENDOR_CLASS, text, NULL);
	keys_add_neighbors(keys, text, NULL);
	for (unsigned try = 0; try < 3; try++)
		keys_for_peer(keys, 0x100, 1, try);
	keys_free(keys);
	return 0;
}
