/* Firmware: the .nodes_info file and NODES_INFO. */
#include "ibdiagnet/files.h"

static bool is_listed(const struct dump *dump, uint32_t node)
{
	return node_at(dump->fabric, node)->type != NODE_AGGREGATION &&
	       dump->in_scope[node_main_port(dump->fabric, node)];
}

static const char *or_unknown(const char *text)
{
	return text ? text : "N/A";
}

void write_nodes_info_file(FILE *out, const struct dump *dump)
{
	dump_write_head(out, dump, false);
	for_each_node(dump->fabric, index) {
		const struct node *node = node_at(dump->fabric, index);

		if (!is_listed(dump, index))
			continue;
		dump_write_heading(out, "Node Name=%s",
				   dump_node_name(dump, node->first_port).text);
		fprintf(out,
			"GUID=%s\nHWInfo_DeviceID=0x%04x\nHWInfo_DeviceHWRevision=N/A\n"
			"HWInfo_technology=N/A\nHWInfo_UpTime=N/A\nFWInfo_Version=N/A\n"
			"FWInfo_BuildID=N/A\nFWInfo_Date=N/A\nFWInfo_Hour=N/A\nFWInfo_PSID=%s\n"
			"FWInfo_INI_File_Version=N/A\nFWInfo_Extended_Version=%s\n"
			"SWInfo_Version=N/A\nCapabilityMask_0=N/A\nCapabilityMask_1=N/A\n"
			"CapabilityMask_2=N/A\nCapabilityMask_3=N/A\n\n",
			guid_label(node->guid).text, node->device_id, or_unknown(node->psid),
			or_unknown(node->firmware));
	}
	dump_write_foot(out, dump);
}

/* Major, minor and subminor. */
static void write_version_cells(FILE *out, const char *version)
{
	g_auto(GStrv) parts = g_strsplit(or_unknown(version), ".", -1);

	for (int i = 0; i < 3; i++) {
		guint64 number;

		if (g_strv_length(parts) == 3 &&
		    g_ascii_string_to_unsigned(parts[i], 10, 0, UINT32_MAX, &number, NULL))
			fprintf(out, ",0x%08x", (unsigned)number);
		else
			fputs(",N/A", out);
	}
}

unsigned write_nodes_info_section(FILE *out, const struct dump *dump)
{
	unsigned rows = 0;

	fputs("NodeGUID,HWInfo_DeviceID,HWInfo_DeviceHWRevision,HWInfo_technology,HWInfo_UpTime,"
	      "FWInfo_SubMinor,FWInfo_Minor,FWInfo_Major,FWInfo_BuildID,FWInfo_Year,FWInfo_Day,"
	      "FWInfo_Month,FWInfo_Hour,FWInfo_PSID,FWInfo_INI_File_Version,FWInfo_Extended_Major,"
	      "FWInfo_Extended_Minor,FWInfo_Extended_SubMinor,SWInfo_SubMinor,SWInfo_Minor,"
	      "SWInfo_Major,CapabilityMask_0,CapabilityMask_1,CapabilityMask_2,CapabilityMask_3\n",
	      out);
	for_each_node(dump->fabric, index) {
		const struct node *node = node_at(dump->fabric, index);

		if (!is_listed(dump, index))
			continue;

		/* A PSID is the device's own text, in a cell without quotes. */
		g_autofree char *psid =
			node->psid ? g_strcanon(g_strdup(node->psid),
						G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_')
				   : NULL;

		fprintf(out, "%s,0x%04x,N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A,%s,N/A",
			guid_label(node->guid).text, node->device_id, or_unknown(psid));
		write_version_cells(out, node->firmware);
		fputs(",N/A,N/A,N/A,N/A,N/A,N/A,N/A\n", out);
		rows++;
	}
	return rows;
}
