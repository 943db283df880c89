/* P_Keys and alias GUIDs: the .pkey and .aguid files, PKEY and AGUID. */
#include "ibdiagnet/files.h"

#include "fabric/raw.h"

enum {
	BLOCK_SIZE = 64,
	MAX_BLOCKS = 64,
	PKEYS_PER_BLOCK = 32,
	FULL_MEMBER = 0x8000,
	PARTITION_MASK = 0x7fff,
};

struct pkey_entry {
	uint32_t port, index;
	uint64_t value;
};

static void add_block(GArray *entries, uint32_t port, enum raw_kind kind, unsigned block,
		      const uint8_t *bytes)
{
	unsigned size = kind == RAW_PKEYS ? sizeof(uint16_t) : sizeof(uint64_t);

	for (unsigned at = 0; at < BLOCK_SIZE; at += size) {
		struct pkey_entry entry = { port, (block * BLOCK_SIZE + at) / size, 0 };

		for (unsigned byte = 0; byte < size; byte++)
			entry.value = entry.value << 8 | bytes[at + byte];
		if (kind == RAW_PKEYS ? entry.value & PARTITION_MASK : entry.value)
			g_array_append_val(entries, entry);
	}
}

/* The entries in use, by port and index. */
static GArray *entries_of(const struct dump *dump, enum raw_kind kind)
{
	GArray *entries = g_array_new(false, false, sizeof(struct pkey_entry));

	for_each_port(dump->fabric, port)
		for (unsigned block = 0; block < MAX_BLOCKS && dump->in_scope[port]; block++) {
			const uint8_t *bytes = fabric_raw(dump->fabric, port, kind, block);

			if (bytes)
				add_block(entries, port, kind, block, bytes);
		}
	return entries;
}

static const struct pkey_entry *entry_at(const GArray *entries, guint index)
{
	return &g_array_index(entries, struct pkey_entry, index);
}

static unsigned partition_of(const struct pkey_entry *entry)
{
	return entry->value & PARTITION_MASK;
}

unsigned write_pkey_section(FILE *out, const struct dump *dump)
{
	g_autoptr(GArray) entries = entries_of(dump, RAW_PKEYS);

	fputs("NodeGUID,PortGUID,LocalPortNum,BlockNum,Index,PKey,Membership\n", out);
	for (guint i = 0; i < entries->len; i++) {
		const struct pkey_entry *entry = entry_at(entries, i);

		dump_write_port_key(out, dump->fabric, entry->port);
		fprintf(out, ",%u,%u,0x%04x,%d\n", entry->index / PKEYS_PER_BLOCK,
			entry->index % PKEYS_PER_BLOCK, partition_of(entry),
			(entry->value & FULL_MEMBER) != 0);
	}
	return entries->len;
}

static int compare_memberships(const void *left, const void *right)
{
	const struct pkey_entry *a = left, *b = right;
	int order = COMPARE(partition_of(a), partition_of(b));

	if (!order)
		order = COMPARE(a->port, b->port);
	return order ? order : COMPARE(b->value, a->value);
}

/* End ports by partition. One that has both memberships counts once, as a full member. */
static GArray *members_of_partitions(const struct dump *dump)
{
	g_autoptr(GArray) entries = entries_of(dump, RAW_PKEYS);
	GArray *members = g_array_new(false, false, sizeof(struct pkey_entry));

	g_array_sort(entries, compare_memberships);
	for (guint i = 0; i < entries->len; i++) {
		const struct pkey_entry *entry = entry_at(entries, i);

		if (is_attached_end_port(dump->fabric, entry->port) &&
		    (!i || entry[-1].port != entry->port ||
		     partition_of(entry - 1) != partition_of(entry)))
			g_array_append_vals(members, entry, 1);
	}
	return members;
}

static void write_member(FILE *out, const struct dump *dump, const struct pkey_entry *member)
{
	const struct port *port = port_at(dump->fabric, member->port);

	fprintf(out, "  %s %s lid=0x%04x guid=%s dev=%u\n",
		member->value & FULL_MEMBER ? "Full" : "Limited",
		dump_port_name(dump, member->port).text, port->lid, guid_label(port->guid).text,
		node_at(dump->fabric, port->node)->device_id);
}

void write_pkey_file(FILE *out, const struct dump *dump)
{
	g_autoptr(GArray) members = members_of_partitions(dump);

	dump_write_head(out, dump, true);
	for (guint first = 0, end = 0; first < members->len; first = end) {
		unsigned partition = partition_of(entry_at(members, first));

		while (end < members->len && partition_of(entry_at(members, end)) == partition)
			end++;
		fprintf(out, "GROUP PKey:0x%04x Hosts:%u\n", partition, end - first);
		for (guint i = first; i < end; i++)
			write_member(out, dump, entry_at(members, i));
		fputc('\n', out);
	}
	dump_write_foot(out, dump);
}

unsigned write_aguid_section(FILE *out, const struct dump *dump)
{
	g_autoptr(GArray) entries = entries_of(dump, RAW_ALIAS_GUIDS);

	fputs("NodeGUID,PortGUID,PortNum,Index,AGUID\n", out);
	for (guint i = 0; i < entries->len; i++) {
		const struct pkey_entry *entry = entry_at(entries, i);

		dump_write_port_key(out, dump->fabric, entry->port);
		fprintf(out, ",%u,%s\n", entry->index, guid_label(entry->value).text);
	}
	return entries->len;
}

void write_aguid_file(FILE *out, const struct dump *dump)
{
	g_autoptr(GArray) entries = entries_of(dump, RAW_ALIAS_GUIDS);

	dump_write_head(out, dump, true);
	for (guint i = 0; i < entries->len; i++) {
		const struct pkey_entry *entry = entry_at(entries, i);

		if (!i || entry[-1].port != entry->port)
			fprintf(out, "Port Name=%s, Primary GUID=%s\n",
				dump_port_name(dump, entry->port).text,
				guid_label(port_guid_of(dump->fabric, entry->port)).text);
		fprintf(out, "\talias guid=%s\n", guid_label(entry->value).text);
		if (i + 1 == entries->len || entry[1].port != entry->port)
			fputc('\n', out);
	}
	dump_write_foot(out, dump);
}
