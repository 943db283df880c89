#include "fuzzing.h"

#include "base/host_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *list = g_strndup((const char *)data, size);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (list && host_list_expand(list, names, NULL))
		g_assert(names->len <= MAX_HOSTS);
	return 0;
}
