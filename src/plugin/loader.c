#include "plugin/plugins.h"

#include "base/error.h"
#include "fabric/names.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
	LONGEST_WORD = 64
};

static GPtrArray *loaded;

const GPtrArray *plugins_loaded(void)
{
	if (!loaded)
		loaded = g_ptr_array_new();
	return loaded;
}

void copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
	memset(to, 0, to_size);
	memcpy(to, from, MIN(to_size, from_size));
}

bool is_plain_word(const char *word)
{
	return word && g_ascii_islower(*word) && strlen(word) <= LONGEST_WORD &&
	       !word[strspn(word, G_CSET_a_2_z G_CSET_DIGITS "_")];
}

/* Whoever can change the program gains nothing by changing a plugin. */
static bool check_writers(int file, GError **error)
{
	struct stat plugin, program;

	if (fstat(file, &plugin) || stat("/proc/self/exe", &program))
		return fail(error, "%s", g_strerror(errno));
	if (!S_ISREG(plugin.st_mode))
		return fail(error, "it is not a file");
	if (geteuid())
		return true;
	if (plugin.st_uid && plugin.st_uid != program.st_uid)
		return fail(error,
			    "user %u can write to it, and it would run as root: chown it to root",
			    plugin.st_uid);
	if (plugin.st_mode & S_IWOTH ||
	    (plugin.st_mode & S_IWGRP &&
	     !(program.st_mode & S_IWGRP && plugin.st_gid == program.st_gid)))
		return fail(
			error,
			"others can write to it, and it would run as root: run 'chmod go-w' on it");
	return true;
}

/*
 * By descriptor, so that the file that was checked is the one that is loaded. That stays open,
 * since the dynamic linker would take another file with the same number for this one.
 */
static const struct ibvet_plugin *open_plugin(const char *path, GError **error)
{
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (file < 0 ? !fail(error, "%s", g_strerror(errno)) : !check_writers(file, error)) {
		if (file >= 0)
			close(file);
		return NULL;
	}

	struct label alias = label_printf("/proc/%d/fd/%d", getpid(), file);
	void *library = dlopen(alias.text, RTLD_NOW | RTLD_LOCAL);
	const struct ibvet_plugin *plugin = library ? dlsym(library, "ibvet_plugin") : NULL;

	if (!library) {
		g_autoptr(GString) cause = g_string_new(dlerror());

		g_string_replace(cause, label_printf("%s: ", alias.text).text, "", 1);
		fail(error, "%s", cause->str);
	} else if (!plugin) {
		fail(error, "it is a library, but has no symbol 'ibvet_plugin'");
	} else if (!plugin->abi) {
		fail(error, "it does not set .abi to IBVET_PLUGIN_ABI");
		return NULL;
	} else if (plugin->abi != IBVET_PLUGIN_ABI) {
		fail(error,
		     "it was built for version %u of the plugin interface, and this ibvet has "
		     "version %u",
		     plugin->abi, IBVET_PLUGIN_ABI);
		return NULL;
	}
	return plugin;
}

static const char *kept_text(const char *text, const char *otherwise)
{
	g_autofree char *printable =
		text ? printable_text(text, strlen(text)) : g_strdup(otherwise);

	return g_intern_string(printable);
}

static bool check_names(const struct ibvet_plugin *plugin, GError **error)
{
	if (plugin->size < offsetof(struct ibvet_plugin, version))
		return fail(error, "it does not set .size in its struct ibvet_plugin");
	if (!is_plain_word(plugin->name))
		return fail(error, "its name must be of small letters, digits and '_'");
	for (const struct ibvet_check *const *check = plugin->checks; check && *check; check++) {
		if ((*check)->size < offsetof(struct ibvet_check, title))
			return fail(error, "it does not set .size in a struct ibvet_check");

		const char *name = (*check)->name;
		g_auto(GStrv) parts = g_strsplit(name ?: "", ".", 2);

		if (!is_plain_word(parts[0]) || !is_plain_word(parts[1]))
			return fail(error, "its check '%s' is not named FAMILY.CHECK", name ?: "");

		bool is_taken = catalog_find(name) || g_str_equal(parts[0], SITE_FAMILY);

		for (const struct ibvet_check *const *other = plugin->checks; other < check;
		     other++)
			is_taken |= !g_strcmp0((*other)->name, name);
		if (is_taken)
			return fail(error, "the name of its check '%s' is taken", name);
	}
	return true;
}

static void add_checks(const struct ibvet_plugin *plugin)
{
	for (const struct ibvet_check *const *own = plugin->checks; own && *own; own++) {
		struct ibvet_check check;

		copy_sized(&check, sizeof(check), *own, (*own)->size);
		catalog_add((struct check){
			.name = check.name,
			.noun = kept_text(check.noun, check.blames_cable ? "links" : "ports"),
			.traits = check.blames_cable ? CHECK_BLAMES_CABLE : 0,
			.title = kept_text(check.title, check.name),
			.action = kept_text(check.action, "see the plugin's manual"),
			.explanation = kept_text(check.explanation, "") });
	}
}

static const struct plugin *namesake_of(const char *name)
{
	for (guint i = 0; name && i < plugins_loaded()->len; i++)
		if (g_str_equal(((struct plugin *)loaded->pdata[i])->known.name, name))
			return loaded->pdata[i];
	return NULL;
}

static bool load(const char *path, bool gives_way, GError **error)
{
	struct plugin plugin = { .own = open_plugin(path, error) };

	if (!plugin.own)
		return false;
	copy_sized(&plugin.known, sizeof(plugin.known), plugin.own, plugin.own->size);

	const struct plugin *namesake = namesake_of(plugin.known.name);

	if (namesake)
		return gives_way || namesake->own == plugin.own ||
		       fail(error, "%s has the same name, '%s'", namesake->path, plugin.known.name);
	if (!check_names(&plugin.known, error))
		return false;
	add_checks(&plugin.known);
	plugin.known.version = kept_text(plugin.known.version, "");
	plugin.known.summary = kept_text(plugin.known.summary, "");
	plugin.path = printable_text(path, strlen(path));
	g_ptr_array_add((GPtrArray *)plugins_loaded(), g_memdup2(&plugin, sizeof(plugin)));
	return true;
}

bool plugins_load(const char *path, GError **error)
{
	if (load(path, false, error))
		return true;
	g_prefix_error(error, "cannot load %s: ", path);
	return false;
}

/* The build tree is laid out as an installation is, and either may be moved. */
GPtrArray *plugins_load_installed(void)
{
	GPtrArray *failures = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_canonicalize_filename("../../lib/ibvet/plugins", program);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	g_autoptr(GList) names = NULL;

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (g_str_has_suffix(name, ".so"))
			names = g_list_insert_sorted(names, (void *)g_intern_string(name),
						     (GCompareFunc)strcmp);
	for (GList *name = names; name; name = name->next) {
		g_autofree char *path = g_build_filename(folder, name->data, NULL);
		g_autoptr(GError) error = NULL;

		if (!load(path, true, &error))
			g_ptr_array_add(failures, g_strdup_printf("cannot load %s: %s", path,
								  error->message));
	}
	return failures;
}
