#include "fuzzing.h"

#include "run/replay.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *path = g_strdup(fuzz_file(data, size));
	struct settings settings;

	settings_init(&settings);
	settings.wire.cable_test = 0;
	settings.wire.recorder = recorder_new();
	recorder_set_path(settings.wire.recorder, "/dev/null", NULL);
	recorder_make_anonymous(settings.wire.recorder);

	g_autoptr(Fabric) baseline = NULL;
	g_autoptr(Fabric) fabric = replay_capture(&settings, path, &baseline, NULL);

	if (fabric)
		fuzz_judge(fabric, NULL, NULL);
	settings_destroy(&settings);
	return 0;
}
