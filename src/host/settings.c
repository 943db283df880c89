/* What belongs to the machine or this process, and not to a port. */
#include "host/parts.h"

#include "host/sysfs.h"

#include <linux/capability.h>
#include <stdio.h>
#include <string.h>

static const char *after(const char *text, const char *heading)
{
	const char *found = text ? strstr(text, heading) : NULL;

	return found ? found + strlen(heading) : NULL;
}

static bool parse_limit(const char *word, double *bytes)
{
	guint64 number = 0;
	bool is_number = g_ascii_string_to_unsigned(word, 10, 0, UINT64_MAX, &number, NULL);

	*bytes = is_number && number <= INT64_MAX ? (double)number : LIMIT_OFF;
	return is_number || g_str_equal(word, "unlimited");
}

/* The capability counts only in the first user namespace, which maps every user. */
static bool may_lock_any_amount(const char *process)
{
	g_autofree char *status = sysfs_bytes(process, "status", NULL);
	g_autofree char *users = sysfs_bytes(process, "uid_map", NULL);
	const char *mask = after(status, "\nCapEff:");

	return mask && g_ascii_strtoull(mask, NULL, 16) >> CAP_IPC_LOCK & 1 &&
	       (!users || strstr(users, " 4294967295"));
}

/* From proc/, so that a copy of another machine is not judged by this one's limit. */
static void read_memlock(const char *root, struct host_facts *host)
{
	g_autofree char *process = g_build_filename(root, "proc/self", NULL);
	g_autofree char *limits = sysfs_bytes(process, "limits", NULL);
	const char *line = after(limits, "Max locked memory");
	char soft[32], hard[32];

	host->memlock_is_known = line && sscanf(line, "%31s %31s", soft, hard) == 2 &&
				 parse_limit(soft, &host->memlock_bytes) &&
				 parse_limit(hard, &host->memlock_hard_bytes);
	host->memlock_is_exempt = may_lock_any_amount(process);
}

/* "0-3,8". Returns how many it holds. */
static unsigned read_node_list(const char *root, const char *name, bool listed[MAX_NUMA_NODES])
{
	g_autofree char *folder = g_build_filename(root, "sys/devices/system/node", NULL);
	g_autofree char *text = sysfs_text(folder, name);
	g_auto(GStrv) ranges = g_strsplit(text ?: "", ",", -1);
	unsigned count = 0;

	for (char **range = ranges; *range && g_ascii_isdigit(**range); range++) {
		char *end;
		guint64 first = g_ascii_strtoull(*range, &end, 10);
		guint64 last = *end == '-' ? g_ascii_strtoull(end + 1, NULL, 10) : first;

		for (guint64 node = first; node <= last && node < MAX_NUMA_NODES; node++) {
			count += !listed[node];
			listed[node] = true;
		}
	}
	return count;
}

static void read_numa(const char *root, struct host_facts *host)
{
	bool has_cpu[MAX_NUMA_NODES] = { 0 }, has_memory[MAX_NUMA_NODES] = { 0 };

	/* Nodes without CPUs are the memory of GPUs and the like. */
	host->numa_nodes = read_node_list(root, "has_cpu", has_cpu);
	if (read_node_list(root, "has_memory", has_memory))
		for_each_host_port(host, port)
			port->numa_node_lacks_memory =
				port->numa_node >= 0 && !has_memory[port->numa_node];
}

static char *read_governor(const char *root)
{
	g_autofree char *folder = g_build_filename(root, "sys/devices/system/cpu/cpufreq", NULL);
	g_autoptr(GPtrArray) policies = sysfs_list(folder, ".");
	bool any_performance = false;

	for (guint i = 0; i < policies->len; i++) {
		g_autofree char *policy = g_build_filename(folder, policies->pdata[i], NULL);
		g_autofree char *governor = sysfs_text(policy, "scaling_governor");

		if (governor && !g_str_equal(governor, "performance"))
			return g_steal_pointer(&governor);
		any_performance |= governor != NULL;
	}
	return any_performance ? g_strdup("performance") : NULL;
}

void read_settings(const char *root, struct host_facts *host)
{
	host->name = sysfs_text(root, "proc/sys/kernel/hostname") ?: g_strdup("unnamed");
	host->governor = read_governor(root);
	read_memlock(root, host);
	read_numa(root, host);
}
