#include "mad/key_folder.h"

#include "base/error.h"
#include "base/text_file.h"

#include <errno.h>
#include <infiniband/mad.h>
#include <unistd.h>

enum {
	MAX_FILE_BYTES = 16 << 20
};

/* As ibdiagnet's manual lists them for --security_keys. */
static const struct {
	const char *name;
	uint8_t management_class;
} key_files[] = {
	{ "guid2mkey", IB_SMI_DIRECT_CLASS },	 { "guid2vskey", VENDOR_CLASS },
	{ "guid2pmkey", IB_PERFORMANCE_CLASS },	 { "guid2cckey", IB_CC_CLASS },
	{ "guid2_m2n_key", NODE_TO_NODE_CLASS },
};

bool keys_read_file(struct keys *keys, uint8_t management_class, const char *path, GError **error)
{
	g_autofree char *text = text_file_read(path, MAX_FILE_BYTES, error);

	if (!text)
		return false;
	if (keys_add_file(keys, management_class, text, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}

bool keys_read_neighbors(struct keys *keys, const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, "neighbors", NULL);

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return true;

	g_autofree char *text = text_file_read(path, MAX_FILE_BYTES, error);

	if (!text)
		return false;
	if (keys_add_neighbors(keys, text, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}

bool keys_read_folder(struct keys *keys, const char *folder, GError **error)
{
	bool has_any = false;

	/* A name that is no folder is not quoted: it may be a key, typed in the wrong place. */
	if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
		return fail(error, "there is no such folder; OpenSM's is /var/cache/opensm");
	if (access(folder, X_OK))
		return fail(error, "%s: %s", folder, g_strerror(errno));
	for (size_t i = 0; i < G_N_ELEMENTS(key_files); i++) {
		g_autofree char *path = g_build_filename(folder, key_files[i].name, NULL);

		if (!g_file_test(path, G_FILE_TEST_EXISTS))
			continue;
		if (!keys_read_file(keys, key_files[i].management_class, path, error))
			return false;
		has_any = true;
	}
	if (!has_any)
		return fail(error,
			    "%s has none of guid2mkey, guid2vskey, guid2pmkey and guid2cckey",
			    folder);
	return keys_read_neighbors(keys, folder, error);
}
