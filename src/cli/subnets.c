/* ibvet scan --all-subnets */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/scan.h"
#include "cli/terminal.h"
#include "host/host.h"
#include "mad/local_port.h"

struct tour {
	const struct options *options;
	GArray *ports;
	char **excuses; /* by port: NULL once its subnet has been scanned */
	unsigned scans;
	int status;
};

static struct local_port *local_at(const struct tour *tour, guint index)
{
	return &g_array_index(tour->ports, struct local_port, index);
}

/* An NVSwitch's ports lead to NVLink, and a virtual function's to its adapter's subnet. */
static bool has_own_subnet(const struct host *host, const struct local_port *local)
{
	for (guint i = 0; i < host->ports->len; i++)
		if (g_str_equal(host_port_at(host, i)->device, local->device) &&
		    host_port_at(host, i)->kind != HOST_PORT_PHYSICAL)
			return false;
	return local->unreadable ||
	       (local->state > PORT_DOWN && g_str_equal(local->link_layer, "InfiniBand"));
}

/*
 * Subnets share prefixes and LIDs, so only finding a port in a scan tells that it is on that one.
 */
static void tick_off(struct tour *tour, const struct fabric *fabric)
{
	for_each_port(fabric, port)
		for (guint i = 0; peer_of(fabric, port) != NONE && i < tour->ports->len; i++)
			if (port_at(fabric, port)->guid &&
			    local_at(tour, i)->guid == port_at(fabric, port)->guid)
				g_clear_pointer(&tour->excuses[i], g_free);
}

static void scan_one(struct tour *tour, guint index)
{
	const struct local_port *local = local_at(tour, index);
	struct label name = label_printf("%s-%d", local->device, local->number);
	struct options options = *tour->options;
	g_autoptr(GError) error = NULL;

	options.device = local->device;
	options.port = local->number;
	options.subfolder = name.text;
	options.continues_output = tour->scans;

	g_autoptr(Wire) wire = wire_open(&options, &error);
	g_autoptr(Fabric) fabric =
		wire ? wire_scan(wire, scan_parts_wanted(&options), &error) : NULL;

	g_clear_pointer(&tour->excuses[index], g_free);
	if (!fabric) {
		tour->excuses[index] = g_strdup(error->message);
		return;
	}
	tick_off(tour, fabric);
	if (tour->scans && !format_is(&options, "csv"))
		puts(format_is(&options, "json") ? "," : "");
	else if (format_is(&options, "json"))
		printf("{ \"format\": %d, \"subnets\": [\n", JSON_FORMAT_VERSION);

	int status = conclude_scan(&options, wire, NULL, fabric);

	tour->status = MAX(tour->status, status);
	tour->scans++;
}

int scan_all_subnets(const struct options *options, GError **error)
{
	if (options->sources->len || options->plan || options->interval_s > 0) {
		fail(error, "--all-subnets does not go with --from, --plan or --interval");
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Host) host = host_read("/");
	g_autoptr(GArray) ports = local_ports(options->device, options->port);
	g_autofree char **excuses = g_new0(char *, ports->len + 1);
	struct tour tour = { options, ports, excuses, 0, 0 };

	for (guint i = 0; i < ports->len; i++)
		if (has_own_subnet(host, local_at(&tour, i)))
			excuses[i] = g_strdup("the scan was interrupted");
	for (guint i = 0; i < ports->len && !interrupt_count(); i++)
		if (excuses[i])
			scan_one(&tour, i);
	for (guint i = 0; i < ports->len; i++) {
		if (excuses[i] && tour.scans) {
			fprintf(stderr, "ibvet: the subnet of %s port %d was not scanned: %s\n",
				local_at(&tour, i)->device, local_at(&tour, i)->number, excuses[i]);
			tour.status = MAX(tour.status, SEVERITY_WARNING);
		}
		g_free(excuses[i]);
	}
	if (!tour.scans) {
		/* This words the reason against each port. */
		g_autoptr(Wire) wire = wire_open(options, error);

		if (wire)
			fail(error, "no subnet could be scanned; try without --all-subnets");
		return EXIT_COULD_NOT_RUN;
	}
	if (format_is(options, "json"))
		printf("], \"verdict\": \"%s\" }\n", verdict_name(tour.status));
	return tour.status;
}
