#include "fabric/margin.h"

static void margin_clear(void *margin)
{
	g_free(((struct margin *)margin)->message);
}

GArray *margins_new(const struct fabric *fabric)
{
	GArray *margins = g_array_new(false, true, sizeof(struct margin));

	g_array_set_clear_func(margins, margin_clear);
	return g_array_set_size(margins, fabric->ports->len);
}
