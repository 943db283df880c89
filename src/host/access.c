/* Whether this process can open a port's device. In a container, sysfs lists more than it can. */
#include "host/parts.h"

#include "host/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct device_files {
	const char *root;
	bool is_live; /* and not a copy, whose files can only be looked at */
	bool is_private;
	struct ibv_device **listed; /* by libibverbs; or NULL */
};

/* The kernel puts every device in its devtmpfs. A container's /dev has what it was given. */
static bool has_private_dev(const char *root)
{
	g_autofree char *path = g_build_filename(root, "proc/self/mounts", NULL);
	FILE *mounts = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? setmntent(path, "r") : NULL;
	bool is_private = false;

	if (!mounts)
		return false;
	for (const struct mntent *mount; (mount = getmntent(mounts));)
		if (g_str_equal(mount->mnt_dir, "/dev") ||
		    g_str_equal(mount->mnt_dir, "/dev/infiniband"))
			is_private = !g_str_equal(mount->mnt_type, "devtmpfs");
	endmntent(mounts);
	return is_private;
}

static struct ibv_device *find_listed(const struct device_files *files, const char *name)
{
	for (struct ibv_device **device = files->listed; device && *device; device++)
		if (g_str_equal((*device)->name, name))
			return *device;
	return NULL;
}

/* Returns "uverbs3", which the caller frees, or NULL if the kernel has none for this device. */
static char *uverbs_name(const char *root, const char *device)
{
	g_autofree char *class = g_build_filename(root, "sys/class/infiniband_verbs", NULL);
	g_autoptr(GPtrArray) names = sysfs_list(class, ".");

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *folder = g_build_filename(class, names->pdata[i], NULL);
		g_autofree char *owner = sysfs_text(folder, "ibdev");

		if (!g_strcmp0(owner, device))
			return g_strdup(names->pdata[i]);
	}
	return NULL;
}

/* ibv_open_device() waits five seconds for a file that it may not open, and loses the reason. */
static enum port_access try_file(const char *path)
{
	int file = open(path, O_RDWR | O_CLOEXEC);

	if (file >= 0) {
		close(file);
		return ACCESS_OK;
	}
	if (errno == EPERM) /* from the device cgroup; the file's mode gives EACCES */
		return ACCESS_WITHHELD;
	return errno == EACCES ? ACCESS_DENIED : ACCESS_FAILS;
}

static enum port_access try_verbs(struct ibv_device *device)
{
	if (!device)
		return ACCESS_NO_PROVIDER;

	struct ibv_context *context = ibv_open_device(device);

	if (!context)
		return ACCESS_FAILS;
	ibv_close_device(context);
	return ACCESS_OK;
}

static enum port_access access_of(const struct device_files *files, const struct host_port *port)
{
	struct ibv_device *device = find_listed(files, port->device);
	g_autofree char *name =
		device ? g_strdup(device->dev_name) : uverbs_name(files->root, port->device);
	g_autofree char *path = g_build_filename(files->root, "dev/infiniband", name, NULL);
	struct stat status;

	if (!name)
		return ACCESS_NO_FILE;
	if (stat(path, &status)) {
		if (errno == EACCES)
			return ACCESS_DENIED;
		return files->is_private ? ACCESS_WITHHELD : ACCESS_NO_FILE;
	}

	enum port_access access = files->is_live ? try_file(path) : ACCESS_OK;
	/* A copy does not keep the owner. */
	bool is_roots = !files->is_live || !status.st_uid;

	/* Opening takes several commands to the firmware, and idle functions may be many. */
	if (access == ACCESS_OK && files->is_live && port->state > PORT_DOWN)
		access = try_verbs(device);
	if (access == ACCESS_OK && is_roots && !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return ACCESS_ROOT_ONLY;
	return access;
}

void read_access(const char *root, struct host_facts *host)
{
	if (!host->ports->len || !sysfs_has(root, "dev"))
		return;

	struct device_files files = { root, g_str_equal(root, "/"), has_private_dev(root), NULL };

	/* This comes first, since it makes the kernel load ib_uverbs. */
	if (files.is_live)
		files.listed = ibv_get_device_list(NULL);
	for_each_host_port(host, port)
		if (port->kind != HOST_PORT_MANAGEMENT)
			port->access = access_of(&files, port);
	if (files.listed)
		ibv_free_device_list(files.listed);
}
