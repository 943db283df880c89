/* Stands in for libFuzzer in a build without it: gives a target each file of a folder once. */
#include "fuzzing.h"

int main(int argc, char **argv)
{
	g_autoptr(GDir) folder = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
	unsigned count = 0;

	for (const char *name; folder && (name = g_dir_read_name(folder)); count++) {
		g_autofree char *path = g_build_filename(argv[1], name, NULL);
		g_autofree char *bytes = NULL;
		size_t size;

		g_printerr("%s\n", path);
		if (!g_file_get_contents(path, &bytes, &size, NULL))
			return 1;
		LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
	}
	if (!count)
		g_printerr("usage: %s FOLDER_OF_INPUTS\n", argv[0]);
	return !count;
}
