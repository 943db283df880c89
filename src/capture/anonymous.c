#include "capture/anonymous.h"

#include "base/host_list.h"
#include "base/text_file.h"
#include "capture/capture_file.h"
#include "fabric/names.h"

#include <infiniband/mad.h>
#include <string.h>

#define FIRST_GUID UINT64_C(0x0200000000000000) /* locally administered */
#define DEFAULT_PREFIX UINT64_C(0xfe80000000000000)

enum {
	CLASS_NVIDIA = 0x0a,
	ACCESS_REGISTER = 0x0051,
	REGISTER = 36, /* where it starts in such a MAD */
	PDDR = 0x5031,
	PDDR_MODULE_PAGE = 3,
	SMP = IB_SMI_DIRECT_CLASS,
	DATA = PAYLOAD_OFFSET,
};

enum field_kind {
	END_OF_FIELDS,
	GUIDS,
	SERIAL,
	DESCRIPTION,
	BLANK,
};

struct field {
	uint8_t kind, offset, size;
};

/* All that ibvet and its own plugins ask. A register goes by its ID in place of the attribute. */
static const struct known_attributes {
	uint8_t management_class;
	uint16_t first, last;
	struct field fields[5];
} known[] = {
	{ SMP, IB_ATTR_NODE_DESC, 0, { { DESCRIPTION, DATA, 64 } } },
	{ SMP, IB_ATTR_NODE_INFO, 0, { { GUIDS, DATA + 4, 24 }, { BLANK, DATA + 40, 24 } } },
	{ SMP, IB_ATTR_SWITCH_INFO, 0, { { BLANK, DATA + 20, 44 } } },
	{ SMP, IB_ATTR_GUID_INFO, 0, { { GUIDS, DATA, 64 } } },
	{ SMP, IB_ATTR_PORT_INFO, 0, { { GUIDS, DATA + 8, 8 } } },
	{ SMP, IB_ATTR_PKEY_TBL, IB_ATTR_MULTICASTFORWTBL, { { 0 } } },
	{ SMP, IB_ATTR_SMINFO, 0, { { GUIDS, DATA, 8 }, { BLANK, DATA + 21, 43 } } },
	{ SMP, IB_ATTR_PORT_INFO_EXT, 0, { { 0 } } },
	{ SMP, 0xff10, 0xff17, { { 0 } } }, /* private tables, firmware */
	{ SMP, 0xff20, 0xff23, { { 0 } } }, /* adaptive routing */
	{ SMP, 0xff72, 0, { { 0 } } }, /* BERConfig */
	{ SMP, IB_ATTR_MLNX_EXT_PORT_INFO, 0, { { 0 } } },
	{ SMP, 0xffb0, 0, { { 0 } } }, /* VirtualizationInfo */
	{ SMP, 0xffb1, 0, { { GUIDS, DATA + 12, 8 } } }, /* VPortInfo */
	{ SMP, 0xffb3, 0, { { 0 } } }, /* VPortState */
	/* Its GIDs for redirection and for traps. */
	{ IB_PERFORMANCE_CLASS,
	  CLASS_PORT_INFO,
	  0,
	  { { GUIDS, DATA + 8, 16 }, { GUIDS, DATA + 40, 16 } } },
	{ IB_PERFORMANCE_CLASS,
	  IB_GSI_PORT_SAMPLES_CONTROL,
	  IB_GSI_PORT_EXT_SPEEDS_COUNTERS,
	  { { 0 } } },
	{ IB_SA_CLASS, IB_SA_ATTR_PATHRECORD, 0, { { GUIDS, DATA, 32 } } },
	{ IB_CC_CLASS, 0xff08, 0xff22, { { BLANK, MAD_AFTER_KEY, 32 } } },
	{ CLASS_NVIDIA, 0x0017, 0, { { 0 } } }, /* GeneralInfo */
	{ CLASS_NVIDIA, 0x5002, 0x500a, { { 0 } } }, /* PMLP, PPCNT, PLIB */
	{ CLASS_NVIDIA, PDDR, 0, { { SERIAL, REGISTER + 8 + 0x3c, 16 } } },
	{ CLASS_NVIDIA, 0x503e, 0, { { 0 } } }, /* PPHCR */
	{ CLASS_NVIDIA, 0x504a, 0, { { 0 } } }, /* PLLP */
	{ CLASS_NVIDIA, 0x9001, 0x900c, { { 0 } } }, /* fans and sensors */
	/* MSPS. What else its two blocks hold is not known. */
	{ CLASS_NVIDIA,
	  0x900d,
	  0,
	  { { SERIAL, REGISTER + 16, 12 },
	    { BLANK, REGISTER + 28, 20 },
	    { SERIAL, REGISTER + 96, 12 },
	    { BLANK, REGISTER + 108, 20 } } },
	{ CLASS_NVIDIA, 0x9021, 0, { { SERIAL, REGISTER, 24 } } }, /* MSGI */
	{ CLASS_NVIDIA, 0x902e, 0, { { 0 } } }, /* MVCAP */
	{ CLASS_NVIDIA, 0x903b, 0, { { SERIAL, REGISTER + 4, 24 } } }, /* MFNR */
};

struct aliases {
	GHashTable *guids, *serials, *stems, *names, *words;
};

struct aliases *aliases_new(void)
{
	struct aliases *aliases = g_new(struct aliases, 1);
	GHashTable **tables[] = { &aliases->guids, &aliases->serials, &aliases->stems,
				  &aliases->names, &aliases->words };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		*tables[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return aliases;
}

void aliases_free(struct aliases *aliases)
{
	g_hash_table_unref(aliases->guids);
	g_hash_table_unref(aliases->serials);
	g_hash_table_unref(aliases->stems);
	g_hash_table_unref(aliases->names);
	g_hash_table_unref(aliases->words);
	g_free(aliases);
}

/* From 1. */
static unsigned number_of(GHashTable *seen, const char *original)
{
	if (!g_hash_table_contains(seen, original))
		g_hash_table_insert(seen, g_strdup(original),
				    GUINT_TO_POINTER(g_hash_table_size(seen) + 1));
	return GPOINTER_TO_UINT(g_hash_table_lookup(seen, original));
}

static void replace_guid(struct aliases *aliases, uint8_t *bytes)
{
	uint64_t guid = big_endian_at(bytes, 8);

	if (guid && guid != DEFAULT_PREFIX)
		put_big_endian(bytes, 8,
			       FIRST_GUID |
				       (uint64_t)number_of(aliases->guids, guid_label(guid).text)
					       << 8);
}

/* Hosts whose names differ only in their digits are of one kind, and stay so: "anon-b17". */
static char *alias_of_name(struct aliases *aliases, const char *name)
{
	g_autofree char *key = host_key(name);
	g_autofree char *stem = g_regex_replace_literal(PATTERN("\\d"), key, -1, 0, "", 0, NULL);
	GString *alias = g_string_new("anon-");

	for (unsigned kind = number_of(aliases->stems, stem); kind; kind = (kind - 1) / 26)
		g_string_append_c(alias, (char)('a' + (kind - 1) % 26));
	g_string_append_printf(alias, "%u", number_of(aliases->names, key));
	return g_string_free(alias, false);
}

/* What a maker or a driver wrote stays, since the checks go by it. Free the result. */
static char *alias_of_description(struct aliases *aliases, const char *text)
{
	const GRegex *factory =
		PATTERN("^((MT\\d+ )?(Connect|BlueField|Quantum|Switch|Infiniscale)[\\w-]{0,8} +)?"
			"(Mellanox|Nvidia) Technologies( Aggregation Node)?$");
	const GRegex *device = PATTERN("^((mlx\\d_|mlx5_ib|HCA-|hfi1_|qib|smi|ib)\\d+|ib(P\\d+)?["
				       "ps]\\d[\\dsfv]*|HCA-\\d+)$");
	struct switch_description parts;

	if (!*text || g_regex_match(factory, text, 0, NULL))
		return g_strdup(text);
	if (parse_switch_description(text, &parts)) {
		g_autofree char *system = alias_of_name(aliases, parts.system);

		return g_strdup_printf("MF0;%s:%s/%s", system, parts.model, parts.board);
	}

	g_autofree char *host = g_strndup(text, strcspn(text, " /"));
	const char *rest = text + strlen(host) + strspn(text + strlen(host), " /");
	g_autofree char *name =
		g_str_equal(host, "localhost") ? g_strdup(host) : alias_of_name(aliases, host);

	if (!*rest)
		return g_steal_pointer(&name);
	if (g_regex_match(device, rest, 0, NULL))
		return g_strconcat(name, " ", rest, NULL);
	return g_strdup_printf("%s part%u%s", name, number_of(aliases->words, rest),
			       g_str_has_suffix(text, " Aggregation Node") ? " Aggregation Node"
			       : is_factory_description(text) ? " Mellanox Technologies"
							      : "");
}

static void replace_text(struct aliases *aliases, enum field_kind kind, uint8_t *bytes, size_t size)
{
	g_autofree char *text = g_strstrip(g_strndup((const char *)bytes, size));
	g_autofree char *alias =
		kind == DESCRIPTION ? alias_of_description(aliases, text)
		: *text		    ? g_strdup_printf("SN%08u", number_of(aliases->serials, text))
				    : g_strdup("");

	memset(bytes, 0, size);
	g_strlcpy((char *)bytes, alias, size);
}

static void replace_field(struct aliases *aliases, const struct field *field, uint8_t *mad)
{
	if (field->kind == BLANK)
		memset(mad + field->offset, 0, field->size);
	else if (field->kind != GUIDS)
		replace_text(aliases, field->kind, mad + field->offset, field->size);
	for (unsigned at = 0; field->kind == GUIDS && at < field->size; at += 8)
		replace_guid(aliases, mad + field->offset + at);
}

bool aliases_apply(struct aliases *aliases, uint8_t *mad)
{
	bool is_register = mad[MAD_CLASS] == CLASS_NVIDIA && attribute_of(mad) == ACCESS_REGISTER;
	unsigned id = is_register ? big_endian_at(mad + MAD_MODIFIER + 2, 2) : attribute_of(mad);

	if (is_register && id == PDDR && mad[REGISTER + 7] != PDDR_MODULE_PAGE)
		return true;
	for (const struct known_attributes *row = known; row < known + G_N_ELEMENTS(known); row++) {
		if (row->management_class != mad[MAD_CLASS] || id < row->first ||
		    id > MAX(row->first, row->last))
			continue;
		for (const struct field *field = row->fields; field->kind; field++)
			replace_field(aliases, field, mad);
		return true;
	}
	return false;
}
