/* ibvet host */
#include "host/host.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "finding/triage.h"
#include "report/table.h"
#include "report/wrap.h"

#include <string.h>

static uint32_t add_node(struct fabric *fabric, const char *name, uint64_t guid, unsigned ports)
{
	uint32_t index = fabric_add_node(fabric, NODE_ADAPTER, guid, ports);
	struct node *node = node_at(fabric, index);

	node->name = node->description = fabric_intern(fabric, name, strlen(name));
	return index;
}

static unsigned highest_port(const struct host *host, const char *device)
{
	unsigned highest = 0;

	for_each_host_port(host, port)
		if (g_str_equal(port->device, device))
			highest = MAX(highest, port->port);
	return highest;
}

/* Findings point into a snapshot, so this one gets a node for the host and one for each device. */
static GPtrArray *judge_host(const struct host *host, const struct rules *rules,
			     struct fabric *fabric)
{
	g_autofree uint32_t *ends = g_new(uint32_t, host->ports->len);
	uint32_t host_end = port_index(fabric, add_node(fabric, host->name, 0, 0), 0), node = NONE;
	GPtrArray *findings = findings_new();
	GDate today;

	for (guint i = 0; i < host->ports->len; i++) {
		const struct host_port *port = host_port_at(host, i);
		g_autofree char *name = g_strconcat(host->name, "/", port->device, NULL);

		if (!i || !g_str_equal(port[-1].device, port->device))
			node = add_node(fabric, name, port->node_guid,
					highest_port(host, port->device));
		ends[i] = port_index(fabric, node, port->port);
	}
	g_date_clear(&today, 1);
	g_date_set_time_t(&today, time(NULL));
	host_check(host, rules, ends, host_end, findings);
	triage(findings, fabric, rules, &today);
	return findings;
}

static void put_gbps(struct row *row, double gbps)
{
	put_cell(row, gbps > 0 ? CELL_REAL : CELL_NULL)->real = round(gbps * 10) / 10;
}

static void put_label_if(struct row *row, bool known, struct label label)
{
	if (known)
		put_label(row, label);
	else
		put_null(row);
}

static void port_rows(const struct report *report, struct row *row)
{
	const struct host *host = report->records;
	g_autoptr(GString) errors = g_string_new(NULL);

	for_each_host_port(host, port) {
		const struct pcie_link *narrowest = pcie_narrowest_link(&port->pcie);

		put_text(row, host->name);
		put_text(row, port->device);
		put_integer(row, port->port);
		put_text(row, host_port_kind_name(port->kind));
		put_text(row, host_port_link_layer(port));
		put_text(row, port->state ? port_state_name(port->state) : NULL);
		put_label_if(row, port->port_guid, guid_label(port->port_guid));
		put_integer_if(row, port->lid, port->lid);
		put_label_if(row, port->rate.lanes, rate_label(port->rate));
		put_gbps(row, port->gbps);
		put_text(row, port->firmware);
		put_text(row, port->board);
		put_text(row, port->pcie.address.text);
		put_label_if(row, narrowest,
			     pcie_rate_label(narrowest ? narrowest->now : (struct pcie_rate){ 0 }));
		put_gbps(row, port->pcie_gbps);
		put_integer_if(row, port->numa_node >= 0, port->numa_node);
		put_text(row, port->ipoib.interface);
		put_text(row, port->ipoib.mode);
		put_integer_if(row, port->ipoib.mtu, port->ipoib.mtu);
		put_error_list(row, &port->counters, errors);
		row_end(row);
	}
}

static const struct table host_ports_table = {
	"ports",
	"host,device,port,kind,link_layer,state,port_guid,lid,rate,gbps,firmware,board,"
	"pci_address,pcie,pcie_gbps,numa,ipoib,ipoib_mode,ipoib_mtu,errors",
	port_rows,
};

/* Narrow enough for 80 columns: the kind stands in for the link layer where it says more. */
static void overview_rows(const struct report *report, struct row *row)
{
	const struct host *host = report->records;

	for_each_host_port(host, port) {
		const struct pcie_link *narrowest = pcie_narrowest_link(&port->pcie);
		const char *layer = port->is_infiniband ? "IB" : "Ethernet";

		put_text(row, port->device);
		put_integer(row, port->port);
		if (port->kind == HOST_PORT_VIRTUAL)
			put_label(row, label_printf("%s VF", layer));
		else
			put_text(row, port->kind == HOST_PORT_PHYSICAL
					      ? layer
					      : host_port_kind_name(port->kind));
		put_text(row, port_state_name(port->state));
		put_label_if(row, port->rate.lanes, rate_label(port->rate));
		put_gbps(row, port->gbps);
		put_label_if(row, narrowest,
			     pcie_rate_label(narrowest ? narrowest->now : (struct pcie_rate){ 0 }));
		put_integer_if(row, port->numa_node >= 0, port->numa_node);
		put_text(row, port->firmware);
		row_end(row);
	}
}

static const struct table overview_table = {
	"ports",
	"device,port,kind,state,rate,gbps,pcie,numa,firmware",
	overview_rows,
};

static void print_wrapped(const char *text, struct text_style style)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	append_wrapped(lines, text, 0, 2, style.width);
	fputs(lines->str, stdout);
}

static void print_headline(const struct host *host, const GPtrArray *findings,
			   struct text_style style)
{
	unsigned active = 0, usable = 0;

	for_each_host_port(host, port) {
		usable += port->kind != HOST_PORT_MANAGEMENT;
		active += port->kind != HOST_PORT_MANAGEMENT && port->state >= PORT_ACTIVE;
	}

	g_autofree char *subject = g_strdup_printf("on %s; %u of %u port%s active", host->name,
						   active, usable, plural_s(usable));

	write_headline(stdout, &(struct report){ .findings = findings }, subject, style);
}

static bool same_ipoib_settings(const struct ipoib *a, const struct ipoib *b)
{
	return !g_strcmp0(a->mode, b->mode) && a->mtu == b->mtu && a->is_up == b->is_up;
}

/* Interfaces that follow each other and are alike are listed together. */
static void print_ipoib(const struct host *host, struct text_style style)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GString) line = g_string_new("IPoIB:");

	for_each_host_port(host, port)
		if (port->ipoib.interface && port->kind != HOST_PORT_MANAGEMENT)
			g_ptr_array_add(all, &port->ipoib);
	for (guint i = 0; i < all->len; i++) {
		const struct ipoib *ipoib = all->pdata[i];
		bool is_last = i + 1 == all->len;

		g_string_append_printf(line, " %s", ipoib->interface);
		if (is_last || !same_ipoib_settings(ipoib, all->pdata[i + 1]))
			g_string_append_printf(line, " (%s, MTU %u%s)",
					       ipoib->mode ?: "unknown mode", ipoib->mtu,
					       ipoib->is_up ? "" : ", down");
		if (!is_last)
			g_string_append_c(line, ',');
	}
	if (all->len)
		print_wrapped(line->str, style);
}

static void print_not_checked(const struct host *host, struct text_style style)
{
	bool hidden = false, uncounted = false;

	for_each_host_port(host, port)
		if (port->state > PORT_DOWN && port->kind != HOST_PORT_MANAGEMENT &&
		    port->kind != HOST_PORT_SOFTWARE) {
			hidden |= port->pcie.is_partial || !port->pcie_gbps;
			uncounted |= !port->counters.reading;
		}

	g_autofree char *line =
		g_strconcat("Not checked: ", hidden ? "PCIe links that are hidden, " : "",
			    uncounted ? "counters of Ethernet and virtual ports, " : "",
			    "throughput (see 'ibvet probe').", NULL);

	print_wrapped(line, style);
}

static void print_host(const struct host *host, const struct report *report)
{
	struct text_style style = terminal_style(stdout);

	style.height = 0;
	print_headline(host, report->findings, style);
	if (host->ports->len) {
		putchar('\n');
		table_write_lines(stdout, &overview_table, report, overview_table.columns);
	}
	printf("\nLocked memory: %s%s\n",
	       host->memlock_is_known ? memlock_label(host->memlock_bytes).text : "unknown",
	       host->memlock_is_exempt ? " (exempt by CAP_IPC_LOCK)" : "");
	printf("CPU governor: %s\n", host->governor ?: "unknown");
	print_ipoib(host, style);
	print_not_checked(host, style);
	if (report->findings->len)
		putchar('\n');
	write_findings(stdout, report, style);
}

int run_host(const struct options *options, GError **error)
{
	g_autofree char *sys = g_build_filename(options->sysroot, "sys/class", NULL);

	if (!g_file_test(sys, G_FILE_TEST_IS_DIR)) {
		fail(error, "%s is missing: sysfs is not mounted or copied there", sys);
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Host) host = host_read(options->sysroot);
	g_autoptr(Fabric) fabric = fabric_new();
	g_autoptr(GPtrArray) findings = judge_host(host, options->rules, fabric);
	struct report report = { .fabric = fabric, .findings = findings, .records = host };

	if (format_is(options, "json")) {
		write_subject_json(stdout, &report, "host", host_to_json(host));
	} else if (format_is(options, "csv")) {
		table_write_csv(stdout, &host_ports_table, &report);
		write_findings(stderr, &report, terminal_style(stderr));
	} else if (!options->quiet || findings_verdict(findings)) {
		print_host(host, &report);
	}
	return findings_verdict(findings);
}
