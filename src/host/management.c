/* Management functions that can be told from adapters only beside the host's other ports. */
#include "host/parts.h"

#include "host/pci.h"

/* What an HGX board that has a bridge comes with, at the least. */
enum {
	HGX_RAILS = 4,
	HGX_RAIL_GBPS = 400,
};

/* Only some of a bridge's functions carry its mark. */
static void mark_whole_bridges(const struct host_facts *host)
{
	for_each_host_port(host, marked) {
		if (marked->kind != HOST_PORT_MANAGEMENT)
			continue;
		for_each_host_port(host, sibling)
			if (share_slot(marked, sibling))
				sibling->kind = HOST_PORT_MANAGEMENT;
	}
}

/*
 * An XDR port shows as two devices with one GUID. The one for jobs has its subnet management
 * interface disabled; the other has nothing else, and a port for each plane.
 */
static void mark_smi_devices(const struct host_facts *host)
{
	for_each_host_port(host, data) {
		if (!(data->capabilities & CAPABILITY_SM_DISABLED) || !data->port_guid)
			continue;
		for_each_host_port(host, smi) {
			if (smi->port_guid != data->port_guid ||
			    smi->capabilities & CAPABILITY_SM_DISABLED || !smi->is_infiniband)
				continue;
			for_each_host_port(host, plane)
				if (g_str_equal(plane->device, smi->device))
					plane->kind = HOST_PORT_MANAGEMENT;
		}
	}
}

static bool has_hgx_rails(const struct host_facts *host)
{
	unsigned rails = 0;

	for_each_host_port(host, port)
		rails += port->gbps >= HGX_RAIL_GBPS;
	return rails >= HGX_RAILS;
}

static bool looks_like_guest_bridge(const char *devices, const struct host_port *port)
{
	g_autofree char *function = g_build_filename(devices, port->device, "device", NULL);

	return port->is_infiniband && port->pcie.is_partial && port->sm_lid &&
	       pci_has_bridge_chip(function, port->gbps);
}

/*
 * A guest may get each function of the bridge on a bus of its own, and without product data. The
 * NVSwitches' subnet manager runs on the bridge itself, unlike that of a slow port for storage.
 */
static void mark_guest_bridges(const char *devices, const struct host_facts *host)
{
	if (!has_hgx_rails(host))
		return;
	for_each_host_port(host, manager) {
		if (manager->lid != manager->sm_lid || !looks_like_guest_bridge(devices, manager))
			continue;
		for_each_host_port(host, port)
			if (port->sm_lid == manager->lid &&
			    !g_strcmp0(port->board, manager->board) &&
			    looks_like_guest_bridge(devices, port))
				port->kind = HOST_PORT_MANAGEMENT;
	}
}

void mark_management_ports(const char *devices, const struct host_facts *host)
{
	mark_guest_bridges(devices, host);
	mark_whole_bridges(host);
	for_each_host_port(host, port)
		port->is_bridge = port->kind == HOST_PORT_MANAGEMENT;
	mark_smi_devices(host);
}
