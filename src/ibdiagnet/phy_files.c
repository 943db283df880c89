/* What the plugins read: the .cables and .net_dump_ext files, CABLE_INFO and TEMP_SENSING. */
#include "fabric/values.h"
#include "ibdiagnet/files.h"
#include "ibdiagnet/phy.h"

#include <math.h>

enum {
	CABLE_LANES = 4
};

static const struct cable_field {
	const char *heading, *key; /* in the db_csv, and in the .cables file */
	const char *value, *unit; /* no unit for text */
} cable_fields[] = {
	{ "Vendor", "Vendor", "module_vendor", NULL },
	{ "PN", "PN", "module_part", NULL },
	{ "SN", "SN", VALUE_CABLE_SERIAL, NULL },
	{ "LengthCopperOrActive", "Length", "module_length_m", " m" },
	{ "TypeDesc", "Type", "module_type", NULL },
	{ "Temperature", "Temperature", "module_temperature_c", "C" },
	{ "AlarmTemperatureHighThresh", "AlarmTemperatureHighThresh", "module_temperature_max_c",
	  "C" },
	{ "RXPowerHighThresh", "RXPowerHighThresh", "rx_power_max_mw", " mW" },
	{ "RXPowerLowThresh", "RXPowerLowThresh", "rx_power_min_mw", " mW" },
	{ "TXPowerHighThresh", "TXPowerHighThresh", "tx_power_max_mw", " mW" },
	{ "TXPowerLowThresh", "TXPowerLowThresh", "tx_power_min_mw", " mW" },
};

static struct label field_text(const struct dump *dump, uint32_t port,
			       const struct cable_field *field)
{
	const char *text = find_text_value(dump->fabric, port, field->value);
	double number = dump_number(dump, port, field->value);

	if (!field->unit || isnan(number))
		return label_printf("%s", text ? text : "N/A");
	return label_printf("%.4g%s", number, field->unit);
}

/* The RX lanes come first. */
static struct label power_name(unsigned index, const char *gap)
{
	return label_printf("%s%u%sPower", index < CABLE_LANES ? "RX" : "TX",
			    index % CABLE_LANES + 1, gap);
}

static struct label power_text(const struct dump *dump, uint32_t port, unsigned index)
{
	struct label name = label_printf("%s_power_mw_lane%u", index < CABLE_LANES ? "rx" : "tx",
					 index % CABLE_LANES + 1);
	double milliwatts = dump_number(dump, port, name.text);

	return isnan(milliwatts) ? label_printf("N/A")
				 : label_printf("%.3f dBm", 10 * log10(milliwatts));
}

static bool has_cable(const struct dump *dump, uint32_t port)
{
	return dump->in_scope[port] && find_value(dump->fabric, port, "module_type");
}

void write_cables_file(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;

	dump_write_head(out, dump, true);
	for_each_port(fabric, port) {
		if (!has_cable(dump, port))
			continue;
		dump_write_heading(out, "Port=%u Lid=0x%04x GUID=%s Port Name=%s",
				   port_at(fabric, port)->number, lid_of(fabric, port),
				   guid_label(port_guid_of(fabric, port)).text,
				   dump_port_name(dump, port).text);
		for (size_t i = 0; i < G_N_ELEMENTS(cable_fields); i++)
			fprintf(out, "%s: %s\n", cable_fields[i].key,
				field_text(dump, port, &cable_fields[i]).text);
		for (unsigned i = 0; i < 2 * CABLE_LANES; i++)
			fprintf(out, "%s: %s\n", power_name(i, " ").text,
				power_text(dump, port, i).text);
		fputc('\n', out);
	}
	dump_write_foot(out, dump);
}

unsigned write_cables_section(FILE *out, const struct dump *dump)
{
	unsigned rows = 0;

	fputs("NodeGuid,PortGuid,PortNum", out);
	for (size_t i = 0; i < G_N_ELEMENTS(cable_fields); i++)
		fprintf(out, ",%s", cable_fields[i].heading);
	for (unsigned i = 0; i < 2 * CABLE_LANES; i++)
		fprintf(out, ",%s", power_name(i, "").text);
	fputc('\n', out);
	for_each_port(dump->fabric, port) {
		if (!has_cable(dump, port))
			continue;
		dump_write_port_key(out, dump->fabric, port);
		for (size_t i = 0; i < G_N_ELEMENTS(cable_fields); i++) {
			fputc(',', out);
			dump_write_text_cell(out, field_text(dump, port, &cable_fields[i]).text);
		}
		for (unsigned i = 0; i < 2 * CABLE_LANES; i++)
			fprintf(out, ",%s", power_text(dump, port, i).text);
		fputc('\n', out);
		rows++;
	}
	return rows;
}

unsigned write_temperatures_section(FILE *out, const struct dump *dump)
{
	unsigned rows = 0;

	fputs("NodeGUID,CurrentTemperature\n", out);
	for_each_node(dump->fabric, index) {
		const struct node *node = node_at(dump->fabric, index);
		double celsius = dump_number(dump, node->first_port, "chip_temperature_c");

		if (isnan(celsius) || !dump->in_scope[node_main_port(dump->fabric, index)])
			continue;
		fprintf(out, "%s,%.0f\n", guid_label(node->guid).text, celsius);
		rows++;
	}
	return rows;
}

/* Parsers know "no errors" in the devices' own spelling. */
static struct label ber_text(const struct dump *dump, uint32_t port, const char *name)
{
	double rate = dump_number(dump, port, name);

	return isnan(rate) ? label_printf("N/A") : label_printf("%.1e", rate > 0 ? rate : 15e-255);
}

static struct label count_text(const struct dump *dump, uint32_t port, const char *name)
{
	double count = dump_number(dump, port, name);

	return isnan(count) ? label_printf("N/A") : label_printf("%.0f", count);
}

#define EXTENDED_ROW                                                                              \
	"%-2s : %-16s : %-3s : %-18s : %-12s : %-4s : %-7s : %-7s : %-7s : %-24s : %-19s : %-6s " \
	": %-15s : %-15s : %-15s : %-10s : %-13s : "

static void write_extended_row(FILE *out, const struct dump *dump, uint32_t index)
{
	const struct fabric *fabric = dump->fabric;
	const struct port *port = port_at(fabric, index);
	const char *fec = find_text_value(fabric, index, "fec_mode");
	unsigned lid = lid_of(fabric, index), peer_lid = lid_of(fabric, port->peer);

	fprintf(out, EXTENDED_ROW "\"%s\"\n", dump_type_name(node_of(fabric, index)),
		dump_port_label(fabric, index).text, label_printf("%u", port->number).text,
		guid_label(port_guid_of(fabric, index)).text,
		label_printf("%u (0x%x)", lid, lid).text, dump_state_name(port->state), "LINK UP",
		dump_width_label(port->rate).text, dump_speed_name(port->rate),
		label_printf("%u (%s)", peer_lid, dump_port_label(fabric, port->peer).text).text,
		fec ? fec : "N/A", "N/A", ber_text(dump, index, "raw_ber").text,
		ber_text(dump, index, "effective_ber").text,
		ber_text(dump, index, "symbol_ber").text,
		count_text(dump, index, "phy_symbol_errors").text,
		count_text(dump, index, "phy_effective_errors").text,
		node_of(fabric, index)->description);
}

void write_net_dump_ext(FILE *out, const struct dump *dump)
{
	dump_write_head(out, dump, true);
	fprintf(out, EXTENDED_ROW "Node Desc\n", "Ty", "#", "#IB", "GUID", "LID", "Sta", "PhysSta",
		"LWA", "LSA", "Conn LID (#)", "FEC mode", "RTR", "Raw BER", "Effective BER",
		"Symbol BER", "Symbol Err", "Effective Err");
	for_each_port(dump->fabric, port)
		if (dump->in_scope[port] && peer_of(dump->fabric, port) != NONE)
			write_extended_row(out, dump, port);
	dump_write_foot(out, dump);
}
