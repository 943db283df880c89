#include "fuzzing.h"

#include "import/rules_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Rules) rules = rules_new();
	g_autoptr(GError) error = NULL;

	if (!text)
		return 0;
	rules_parse_thresholds(rules, text, NULL);
	if (rules_parse(rules, text, &error)) {
		g_autoptr(Fabric) fabric = fuzz_sample_fabric();

		fuzz_judge(fabric, rules, NULL);
	}
	return 0;
}
