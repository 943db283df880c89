#include "fuzzing.h"

#include "probe/launch/targets.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(GArray) targets = targets_new();

	if (!text || !targets_add_file(targets, text, NULL))
		return 0;
	targets_finish(targets);
	/* ssh gets these, and must not take one for an option or hand it to a shell as code. */
	for (guint i = 0; i < targets->len; i++) {
		const char *host = target_at(targets, i)->host;

		g_assert(g_ascii_isalnum(*host));
		g_assert(!host[strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-@")]);
	}
	return 0;
}
