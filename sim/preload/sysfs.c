#include "sysfs.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent.h"
#include "ibsim.h"

#define DEVICE "ibsim0"
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define NAME_OF(names, code) ((size_t)(code) < LENGTH(names) ? (names)[code] : "unknown")

static char root[PATH_MAX * 3 / 4];

const char *sysfs_path(const char *path, char buffer[PATH_MAX])
{
	snprintf(buffer, PATH_MAX, "%s%s", root, path + strlen("/sys/class"));
	return buffer;
}

static void make_parents(char *path)
{
	for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

__attribute__((format(printf, 3, 4))) static void put(const char *folder, const char *name,
						      const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	snprintf(path, sizeof(path), "%s/%s/%s", root, folder, name);
	if (unlink(path))
		make_parents(path);

	FILE *file = fopen(path, "we");

	if (!file)
		give_up(path);
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	fputc('\n', file);
	if (fclose(file))
		give_up(path);
}

/* A GUID or a GID, in groups of four digits. */
static void put_groups(const char *folder, const char *name, const uint8_t *bytes, int size)
{
	char text[48];

	for (int i = 0; i < size / 2; i++)
		sprintf(text + 5 * i, ":%04x", (unsigned)get_be(bytes + 2 * i, 2));
	put(folder, name, "%s", text + 1);
}

static void put_rate(const char *folder, const uint8_t *port_info)
{
	static const int lanes_of_bit[] = { 1, 4, 8, 12, 2 };
	static const struct {
		int byte, mask;
		const char *name;
		double lane_gbps;
	} speeds[] = {
		{ 56, 0x20, "XDR", 200 }, { 62, 0x80, "NDR", 100 }, { 62, 0x40, "HDR", 50 },
		{ 62, 0x20, "EDR", 25 },  { 62, 0x10, "FDR", 14 },  { 35, 0x40, "QDR", 10 },
		{ 35, 0x20, "DDR", 5 },	  { 35, 0x10, "SDR", 2.5 },
	};
	size_t width = 0, speed = 0;

	while (width + 1 < LENGTH(lanes_of_bit) && !(port_info[31] >> width & 1))
		width++;
	while (speed + 1 < LENGTH(speeds) && !(port_info[speeds[speed].byte] & speeds[speed].mask))
		speed++;
	put(folder, "rate", "%g Gb/sec (%dX %s)", lanes_of_bit[width] * speeds[speed].lane_gbps,
	    lanes_of_bit[width], speeds[speed].name);
}

static void put_port(const struct port *port, uint64_t node_guid)
{
	static const char *const states[] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE" };
	static const char *const physical_states[] = {
		"NOP", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
	};
	uint8_t info[SMP_DATA_SIZE], p_keys[SMP_DATA_SIZE], gid[16];
	char folder[64], name[16];

	ibsim_query(IBSIM_PORT_INFO, info);
	ibsim_query(IBSIM_P_KEYS, p_keys);
	agent_patch(port, SMP_PORT_INFO, info);
	snprintf(folder, sizeof(folder), "infiniband/" DEVICE "/ports/%d", port->number);

	put(folder, "lid", "0x%x", (unsigned)get_be(info + 16, 2));
	put(folder, "sm_lid", "0x%x", (unsigned)get_be(info + 18, 2));
	put(folder, "cap_mask", "0x%08x", (unsigned)get_be(info + 20, 4));
	put(folder, "state", "%d: %s", info[32] & 0x0f, NAME_OF(states, info[32] & 0x0f));
	put(folder, "phys_state", "%d: %s", info[33] >> 4, NAME_OF(physical_states, info[33] >> 4));
	put(folder, "lid_mask_count", "%d", info[34] & 7);
	put(folder, "sm_sl", "%d", info[36] & 0x0f);
	put(folder, "link_layer", "InfiniBand");
	put_rate(folder, info);

	memcpy(gid, info + 8, 8);
	put_be(gid + 8, 8, node_guid + port->number);
	put_groups(folder, "gids/0", gid, sizeof(gid));
	for (int i = 0; i < SMP_DATA_SIZE / 2; i++) {
		snprintf(name, sizeof(name), "pkeys/%d", i);
		put(folder, name, "0x%04x", (unsigned)get_be(p_keys + 2 * i, 2));
	}
}

void sysfs_create(int client_number)
{
	static const char *const types[] = { "unknown", "CA", "switch", "router" };
	static const char *const devices[] = { "infiniband_mad/umad0", "infiniband_mad/issm0" };
	static const char folder[] = "infiniband/" DEVICE;
	const struct port *port = &fabric->ports[run->port];
	uint8_t info[SMP_DATA_SIZE];

	/* The next holder of this client number reuses the tree, so none needs removing. */
	snprintf(root, sizeof(root), "%s/sysfs-%d-%d", fabric_folder, client_number, port->number);
	ibsim_query(IBSIM_NODE_INFO, info);

	put(folder, "node_type", "%d: %s", info[2], NAME_OF(types, info[2]));
	put(folder, "hca_type", "simulator");
	put(folder, "fw_ver", "1");
	put(folder, "hw_rev", "%x", (unsigned)get_be(info + 32, 4));
	put_groups(folder, "sys_image_guid", info + 4, 8);
	put_groups(folder, "node_guid", info + 12, 8);
	put_port(port, get_be(info + 12, 8));

	put("infiniband_mad", "abi_version", "%d", IB_USER_MAD_ABI_VERSION);
	for (size_t i = 0; i < LENGTH(devices); i++) {
		put(devices[i], "ibdev", DEVICE);
		put(devices[i], "port", "%d", port->number);
	}
}
