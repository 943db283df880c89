#include "fuzzing.h"

#include "import/import.h"

#include <string.h>

/* Any file: made plain, then given to whichever reader its content calls for. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Plan) plan = plan_new();
	g_autoptr(GError) error = NULL;

	if (!text)
		return 0;
	g_assert_true(strlen(text) <= size && !strchr(text, '\r'));

	bool is_read = import_plan("file", text, plan, &error);

	g_assert_true(is_read == (error == NULL));
	return 0;
}
