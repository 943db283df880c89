/* The locked-memory limit, NUMA, IPoIB and the CPU governor. */
#include "host/parts.h"

enum {
	ENOUGH_MEMLOCK_BYTES = 1 << 30,
	/* InfiniBand's MTUs of 2048 and 4096, less IPoIB's header. */
	USUAL_DATAGRAM_MTU = 2044,
	LARGEST_DATAGRAM_MTU = 4092,
};

static void check_memlock(const struct host_input *input)
{
	const struct host_facts *host = input->host;

	if (!host->memlock_is_known || host->memlock_is_exempt ||
	    host->memlock_bytes >= ENOUGH_MEMLOCK_BYTES)
		return;

	struct label limit = memlock_label(host->memlock_bytes);
	g_autofree char *plural = g_strdup_printf("may lock only %s of memory", limit.text);
	struct finding *finding =
		host_finding(input, NULL, CHECK_HOST_MEMLOCK, SEVERITY_WARNING, plural,
			     "may lock only %s of memory (ulimit -l)", limit.text);

	if (host->memlock_hard_bytes >= ENOUGH_MEMLOCK_BYTES)
		finding_set_action(finding,
				   "run 'ulimit -l hard' in this shell; to make it last, %s",
				   finding->check->action);
	finding_add_number(finding, "limit_bytes", host->memlock_bytes);
}

static void check_numa(const struct host_input *input, const struct host_port *port)
{
	if (port->numa_node_lacks_memory) {
		host_finding(input, port, CHECK_HOST_NUMA, SEVERITY_WARNING,
			     "are on a NUMA node without memory",
			     "is on NUMA node %d, which has no memory", port->numa_node);
	} else if (port->numa_node < 0 && input->host->numa_nodes > 1 && *port->pcie.address.text) {
		bool is_in_guest = port->pcie.is_partial;
		struct finding *finding = host_finding(
			input, port, CHECK_HOST_NUMA,
			is_in_guest ? SEVERITY_INFO : SEVERITY_WARNING, "are on no known NUMA node",
			"is not known to be on any of the %u NUMA nodes", input->host->numa_nodes);

		if (is_in_guest)
			finding_set_action(finding, "have the hypervisor show the adapter's node");
	}
}

static bool runs_ipoib(const struct host_port *port)
{
	return port->ipoib.interface && port->ipoib.mode && port->ipoib.mtu && port->ipoib.is_up &&
	       port->state >= PORT_ACTIVE;
}

static const struct ipoib *larger_on_subnet(const struct host_facts *host,
					    const struct host_port *port)
{
	for_each_host_port(host, other)
		if (runs_ipoib(other) && other->sm_lid == port->sm_lid &&
		    other->subnet_prefix == port->subnet_prefix &&
		    other->ipoib.mtu > port->ipoib.mtu)
			return &other->ipoib;
	return NULL;
}

static void check_ipoib(const struct host_input *input, const struct host_port *port)
{
	const struct ipoib *ipoib = &port->ipoib, *larger = larger_on_subnet(input->host, port);
	bool is_connected = g_str_equal(ipoib->mode, "connected");

	if (!ipoib->has_carrier)
		finding_set_action(
			host_finding(input, port, CHECK_HOST_IPOIB, SEVERITY_INFO,
				     "have no carrier on an active port",
				     "%s has no carrier, though the port is active",
				     ipoib->interface),
			"if you use it, check that its partition has 'ipoib', and a rate and MTU "
			"that this port can do");
	else if (larger)
		host_finding(input, port, CHECK_HOST_IPOIB, SEVERITY_INFO,
			     "have a smaller MTU than others of their host",
			     "%s has MTU %u (%s), but %s has %u (%s)", ipoib->interface, ipoib->mtu,
			     ipoib->mode, larger->interface, larger->mtu, larger->mode);
	else if (is_connected ? ipoib->mtu <= LARGEST_DATAGRAM_MTU
			      : ipoib->mtu < USUAL_DATAGRAM_MTU)
		host_finding(input, port, CHECK_HOST_IPOIB, SEVERITY_INFO,
			     "have a small MTU for their mode",
			     "%s has MTU %u, which is small for %s mode", ipoib->interface,
			     ipoib->mtu, ipoib->mode);
}

static void check_governor(const struct host_input *input)
{
	const char *governor = input->host->governor;

	if (!governor || g_str_equal(governor, "performance"))
		return;

	g_autofree char *plural = g_strdup_printf("use the CPU governor '%s'", governor);

	host_finding(input, NULL, CHECK_HOST_CPU, SEVERITY_INFO, plural,
		     "uses the CPU governor '%s'", governor);
}

void check_host_settings(const struct host_input *input)
{
	if (!input->host->ports->len)
		return;
	check_memlock(input);
	check_governor(input);
	for_each_host_port(input->host, port) {
		if (!is_judged(input, port) || port->state <= PORT_DOWN)
			continue;
		check_numa(input, port);
		if (runs_ipoib(port))
			check_ipoib(input, port);
	}
}
