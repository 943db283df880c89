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

/* Subnets share prefixes and LIDs, so only finding a port in a scan tells that it is on that one.
 */
static bool is_in_any(const GPtrArray *runs, const struct local_port *local)
{
	for (guint i = 0; local->guid && i < runs->len; i++) {
		const struct fabric *fabric = ((const struct run *)runs->pdata[i])->fabric;

		for_each_port(fabric, port)
			if (port_at(fabric, port)->guid == local->guid &&
			    peer_of(fabric, port) != NONE)
				return true;
	}
	return false;
}

static bool scan_through(const struct settings *settings, const struct local_port *local,
			 GPtrArray *runs, GError **error)
{
	if (interrupt_count())
		return fail(error, "the scan was interrupted");

	g_autoptr(Wire) wire = wire_open_at(settings, local->device, local->number, error);
	struct fabric *fabric = wire ? wire_scan(wire, scan_parts_wanted(settings), error) : NULL;

	if (!fabric)
		return false;

	struct run *run = scan_begin(RUN_SCAN, settings, NULL, fabric);

	scan_finish(run, settings, wire, label_printf("%s-%d", local->device, local->number).text);
	g_ptr_array_add(runs, run);
	return true;
}

GPtrArray *run_all_subnets(const struct settings *settings, bool *is_partial, GError **error)
{
	g_autoptr(HostFacts) host = host_read("/");
	g_autoptr(GArray) ports = local_ports(settings->wire.device, settings->wire.port);
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
	g_autofree GError **failures = g_new0(GError *, ports->len + 1);

	for (guint i = 0; i < ports->len; i++)
		if (has_own_subnet(host, local_at(ports, i)) &&
		    !is_in_any(runs, local_at(ports, i)))
			scan_through(settings, local_at(ports, i), runs, &failures[i]);
	*is_partial = false;
	for (guint i = 0; i < ports->len; i++) {
		g_autoptr(GError) failure = failures[i];

		if (!failure || !runs->len || is_in_any(runs, local_at(ports, i)))
			continue;
		g_message("the subnet of %s port %d was not scanned: %s",
			  local_at(ports, i)->device, local_at(ports, i)->number, failure->message);
		*is_partial = true;
	}
	if (runs->len)
		return g_steal_pointer(&runs);

	/* This words the reason against each port. */
	g_autoptr(Wire) wire = wire_open(settings, error);

	if (wire)
		fail(error, "no subnet could be scanned; try without --all-subnets");
	return NULL;
}
