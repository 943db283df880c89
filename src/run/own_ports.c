#include "run/own_ports.h"

#include "host/host.h"

struct transport *own_port_open(const char *device, int number, GError **error)
{
	g_autoptr(HostFacts) host = device ? NULL : host_read_ports("/");
	g_autoptr(GPtrArray) bridges = g_ptr_array_new();

	for (guint i = 0; host && i < host->ports->len; i++)
		if (host_port_at(host, i)->is_bridge)
			g_ptr_array_add(bridges, host_port_at(host, i)->device);
	g_ptr_array_add(bridges, NULL);
	return local_port_open(device, number, (const char *const *)bridges->pdata, error);
}

/* A virtual function leads to its adapter's subnet, and so does an SMI device. */
static bool is_physical(const struct host_facts *host, const struct local_port *local)
{
	for_each_host_port(host, port)
		if (g_str_equal(port->device, local->device) && port->kind != HOST_PORT_PHYSICAL)
			return false;
	return true;
}

static bool has_link(const struct local_port *local)
{
	return local->state > PORT_DOWN && g_str_equal(local->link_layer, "InfiniBand");
}

GArray *own_subnet_ports(const char *device, int number)
{
	g_autoptr(HostFacts) host = host_read_ports("/");
	GArray *ports = local_ports(device, number);

	for (guint i = ports->len; i--;) {
		const struct local_port *local = &g_array_index(ports, struct local_port, i);

		if ((!device && !is_physical(host, local)) ||
		    !(local->unreadable || has_link(local)))
			g_array_remove_index(ports, i);
	}
	return ports;
}

bool fabric_has_port_guid(const struct fabric *fabric, uint64_t guid)
{
	for_each_port(fabric, port)
		if (guid && port_at(fabric, port)->guid == guid && peer_of(fabric, port) != NONE)
			return true;
	return false;
}

void tell_of_other_subnets(const struct fabric *fabric)
{
	g_autoptr(GArray) ports = own_subnet_ports(NULL, -1);
	g_autoptr(GString) others = g_string_new(NULL);

	for (guint i = 0; i < ports->len; i++) {
		const struct local_port *local = &g_array_index(ports, struct local_port, i);
		struct label name = local_port_name(local);

		if (!local->unreadable && !g_str_equal(name.text, fabric->source) &&
		    !fabric_has_port_guid(fabric, local->guid))
			g_string_append_printf(others, "%s%s", others->len ? ", " : "", name.text);
	}
	if (others->len)
		g_message("this covers only the subnet of %s, which does not reach this host's %s; "
			  "choose with -C, or give --all-subnets to scan, soak, watch or sm",
			  fabric->source, others->str);
}
