#include "run/subnets.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "run/own_ports.h"

static void subnet_free(void *data)
{
	struct subnet *subnet = data;

	g_clear_pointer(&subnet->wire, wire_close);
	fabric_free(subnet->fabric);
	g_clear_error(&subnet->failure);
	g_free(subnet);
}

static struct subnet *read_through(const struct settings *settings, const struct local_port *local,
				   unsigned parts)
{
	struct subnet subnet = { .name = local_port_name(local),
				 .subfolder = label_printf("%s-%d", local->device, local->number),
				 .port_guid = local->guid };

	if (interrupt_count())
		fail(&subnet.failure, "the scan was interrupted");
	else
		subnet.wire = wire_open_at(settings, local->device, local->number, &subnet.failure);
	if (subnet.wire)
		subnet.fabric = wire_scan(subnet.wire, parts, &subnet.failure);
	return g_memdup2(&subnet, sizeof(subnet));
}

bool fabrics_have_port(const GPtrArray *fabrics, uint64_t port_guid)
{
	for_each_item(struct fabric, fabrics, fabric)
		if (fabric_has_port_guid(fabric, port_guid))
			return true;
	return false;
}

GPtrArray *subnets_read(const struct settings *settings, unsigned parts)
{
	g_autoptr(GArray) ports = own_subnet_ports(settings->wire.device, settings->wire.port);
	g_autoptr(GPtrArray) fabrics = g_ptr_array_new();
	GPtrArray *subnets = g_ptr_array_new_with_free_func(subnet_free);

	for (guint i = 0; i < ports->len; i++) {
		const struct local_port *local = &g_array_index(ports, struct local_port, i);

		if (fabrics_have_port(fabrics, local->guid))
			continue;

		struct subnet *subnet = read_through(settings, local, parts);

		g_ptr_array_add(subnets, subnet);
		if (subnet->fabric)
			g_ptr_array_add(fabrics, subnet->fabric);
	}
	/* A later port may have reached what an earlier one could not. */
	for (guint i = subnets->len; i--;) {
		const struct subnet *subnet = subnets->pdata[i];

		if (!subnet->fabric && fabrics_have_port(fabrics, subnet->port_guid))
			g_ptr_array_remove_index(subnets, i);
	}
	return subnets;
}

GPtrArray *subnets_fabrics(const GPtrArray *subnets)
{
	GPtrArray *fabrics = g_ptr_array_new();

	for_each_item(struct subnet, subnets, subnet)
		if (subnet->fabric)
			g_ptr_array_add(fabrics, subnet->fabric);
	return fabrics;
}

bool subnets_drop_failed(const struct settings *settings, GPtrArray *subnets, bool *is_partial,
			 GError **error)
{
	g_autoptr(GPtrArray) fabrics = subnets_fabrics(subnets);

	*is_partial = fabrics->len < subnets->len;
	if (!fabrics->len) {
		/* This words the reason against each port. */
		g_autoptr(Wire) wire = wire_open(settings, error);

		return wire && fail(error, "no subnet could be scanned; try without --all-subnets");
	}
	for (guint i = 0; i < subnets->len;) {
		const struct subnet *subnet = subnets->pdata[i];

		if (subnet->fabric) {
			i++;
			continue;
		}
		g_message("the subnet of %s was not scanned: %s", subnet->name.text,
			  subnet->failure->message);
		g_ptr_array_remove_index(subnets, i);
	}
	return true;
}

struct run *subnet_begin_run(const struct settings *settings, struct subnet *subnet,
			     const GPtrArray *fabrics)
{
	struct run *run = run_new(RUN_SCAN, settings, g_steal_pointer(&subnet->fabric));

	run->subnets = fabrics;
	history_compare(run, settings->folder, NULL);
	return run;
}

GPtrArray *run_all_subnets(const struct settings *settings, bool *is_partial, GError **error)
{
	g_autoptr(GPtrArray) subnets = subnets_read(settings, scan_parts_wanted(settings));

	if (!subnets_drop_failed(settings, subnets, is_partial, error))
		return NULL;

	g_autoptr(GPtrArray) fabrics = subnets_fabrics(subnets);
	GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);

	for_each_item(struct subnet, subnets, subnet) {
		struct run *run = subnet_begin_run(settings, subnet, fabrics);

		scan_finish(run, settings, subnet->wire, subnet->subfolder.text);
		run->subnets = NULL;
		g_ptr_array_add(runs, run);
	}
	return runs;
}
