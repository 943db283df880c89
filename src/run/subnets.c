#include "run/subnets.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "host/host.h"
#include "mad/local_port.h"

/* An NVSwitch's ports lead to NVLink, and a virtual function's to its adapter's subnet. */
static bool has_own_subnet(const struct host_facts *host, const struct local_port *local)
{
	for (guint i = 0; i < host->ports->len; i++)
		if (g_str_equal(host_port_at(host, i)->device, local->device) &&
		    host_port_at(host, i)->kind != HOST_PORT_PHYSICAL)
			return false;
	return local->unreadable ||
	       (local->state > PORT_DOWN && g_str_equal(local->link_layer, "InfiniBand"));
}

static struct local_port *local_at(const GArray *ports, guint index)
{
	return &g_array_index(ports, struct local_port, index);
}

/*
 * Subnets share prefixes and LIDs, so only finding a port in a scan tells that it is on that one.
 */
static bool is_in_any(const GPtrArray *fabrics, const struct local_port *local)
{
	for_each_item(struct fabric, fabrics, fabric)
		for_each_port(fabric, port)
			if (local->guid && port_at(fabric, port)->guid == local->guid &&
			    peer_of(fabric, port) != NONE)
				return true;
	return false;
}

/* All are read before any is judged, so that a host's dead rail is told from a dead host. */
struct scanned_subnets {
	GPtrArray *fabrics, *wires, *subfolders;
};

static bool scan_through(const struct settings *settings, const struct local_port *local,
			 struct scanned_subnets scanned, GError **error)
{
	if (interrupt_count())
		return fail(error, "the scan was interrupted");

	g_autoptr(Wire) wire = wire_open_at(settings, local->device, local->number, error);
	struct fabric *fabric = wire ? wire_scan(wire, scan_parts_wanted(settings), error) : NULL;

	if (!fabric)
		return false;
	g_ptr_array_add(scanned.fabrics, fabric);
	g_ptr_array_add(scanned.wires, g_steal_pointer(&wire));
	g_ptr_array_add(scanned.subfolders, g_strdup_printf("%s-%d", local->device, local->number));
	return true;
}

static GPtrArray *judge_each(const struct settings *settings, struct scanned_subnets scanned)
{
	GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);

	for (guint i = 0; i < scanned.fabrics->len; i++) {
		struct run *run = run_new(RUN_SCAN, settings, scanned.fabrics->pdata[i]);

		run->subnets = scanned.fabrics;
		history_compare(run, settings->folder, NULL);
		scan_finish(run, settings, scanned.wires->pdata[i], scanned.subfolders->pdata[i]);
		run->subnets = NULL;
		g_ptr_array_add(runs, run);
	}
	return runs;
}

GPtrArray *run_all_subnets(const struct settings *settings, bool *is_partial, GError **error)
{
	g_autoptr(HostFacts) host = host_read_sysfs("/");
	g_autoptr(GArray) ports = local_ports(settings->wire.device, settings->wire.port);
	g_autoptr(GPtrArray) fabrics = g_ptr_array_new(),
			     subfolders = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) wires = g_ptr_array_new_with_free_func((GDestroyNotify)wire_close);
	struct scanned_subnets scanned = { fabrics, wires, subfolders };
	g_autofree GError **failures = g_new0(GError *, ports->len + 1);

	for (guint i = 0; i < ports->len; i++)
		if (has_own_subnet(host, local_at(ports, i)) &&
		    !is_in_any(fabrics, local_at(ports, i)))
			scan_through(settings, local_at(ports, i), scanned, &failures[i]);
	*is_partial = false;
	for (guint i = 0; i < ports->len; i++) {
		g_autoptr(GError) failure = failures[i];

		if (!failure || !fabrics->len || is_in_any(fabrics, local_at(ports, i)))
			continue;
		g_message("the subnet of %s port %d was not scanned: %s",
			  local_at(ports, i)->device, local_at(ports, i)->number, failure->message);
		*is_partial = true;
	}
	if (fabrics->len)
		return judge_each(settings, scanned);

	/* This words the reason against each port. */
	g_autoptr(Wire) wire = wire_open(settings, error);

	if (wire)
		fail(error, "no subnet could be scanned; try without --all-subnets");
	return NULL;
}
