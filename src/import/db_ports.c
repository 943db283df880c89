/* The sections of ibdiagnet2.db_csv that a live scan reads only on request. */
#include "fabric/adaptive.h"
#include "fabric/partitions.h"
#include "import/db_csv.h"

#include <math.h>

enum {
	MOST_PKEYS = 2048,
	MOST_VPORTS = 1024,
};

static const char *cell_named(const void *row, const char *name)
{
	return db_text(row, name);
}

void db_read_cable(struct db_row *row)
{
	place_set_module(db_place(row, "portnum"), cell_named, row);
}

/*
 * The columns of PHY_DB16 have only numbers. Public parsers take 12 to 17 for the coefficient and
 * the magnitude of each rate, as in PPCNT's order. A row that does not look so is not used.
 */
void db_read_error_rates(struct db_row *row)
{
	enum {
		FIRST_FIELD = 12,
		MOST_COEFFICIENT = 15,
		LEAST_MAGNITUDE = 3,
	};
	double rates[3];

	for (unsigned i = 0; i < G_N_ELEMENTS(rates); i++) {
		unsigned field = FIRST_FIELD + 2 * i;
		double coefficient =
			quantity_in(db_text(row, label_printf("field%u", field).text), "");
		double magnitude =
			quantity_in(db_text(row, label_printf("field%u", field + 1).text), "");

		if (coefficient > MOST_COEFFICIENT || magnitude > UINT8_MAX)
			return;
		rates[i] = magnitude >= LEAST_MAGNITUDE ? coefficient / pow(10, magnitude) : NAN;
	}

	struct draft_place place = db_place(row, "portnum");

	if (place.node && draft_port(place.node, place.number)->peer)
		place_set_error_rates(place, rates, "db_csv");
}

/* A switch's rows give its cages, and an adapter's its PCI address. */
void db_read_hierarchy(struct db_row *row)
{
	struct draft_place place = db_place(row, "portnum");
	uint64_t bus;

	if (!place.number)
		return;
	place_set_label(place, db_text(row, "label"));
	if (db_number(row, "bus", &bus))
		place_set_text(place, VALUE_PCI_ADDRESS,
			       label_printf("%02x:%02x.%x", (unsigned)bus,
					    (unsigned)db_value(row, "device"),
					    (unsigned)db_value(row, "function"))
				       .text);
}

void db_read_pkey(struct db_row *row)
{
	unsigned key = db_value(row, "pkey") | (db_value(row, "membership") ? PKEY_FULL_MEMBER : 0);
	struct draft_port *port = db_port(row, "localportnum");
	const uint8_t bytes[] = { key >> 8, key };

	if (*row->error)
		return;
	if (!port->pkeys)
		port->pkeys = g_byte_array_new();
	if (port->pkeys->len < MOST_PKEYS * sizeof(bytes))
		g_byte_array_append(port->pkeys, bytes, sizeof(bytes));
	row->draft->topics |= TOPIC_BIT(TOPIC_PARTITIONS);
}

/* The row does not say whether its LID is its own. It is, if nothing else in its port has it. */
static bool has_own_lid(struct db_row *row, struct draft_place place, unsigned lid)
{
	return is_unicast_lid(lid) && lid != draft_port(place.node, place.number)->facts.lid &&
	       !db_count(row->notes, "lid %u %u %u", place.node->index, place.number, lid);
}

void db_read_vport(struct db_row *row)
{
	uint64_t index = db_value(row, "vportindex"), state = db_value(row, "vportstate");
	uint64_t guid = db_value(row, "vportguid");
	unsigned lid = MIN(db_value(row, "vportlid"), UINT16_MAX);
	struct draft_place place = db_place(row, "portnum");

	if (!place.node || index > MOST_VPORTS || state < PORT_INIT || state > PORT_ACTIVE)
		return;

	struct label name = label_printf("vport%u", (unsigned)index);

	place_set_text(place, label_printf("%s_guid", name.text).text, guid_label(guid).text);
	place_set_text(place, label_printf("%s_state", name.text).text, port_state_name(state));
	if (has_own_lid(row, place, lid))
		place_set_integer(place, label_printf("%s_lid", name.text).text, lid);
	place_set_integer(place, "vports",
			  db_count(row->notes, "vports %u %u", place.node->index, place.number) +
				  1);
}

/* -1 if the switch lacks the feature. */
static int setting_if(struct db_row *row, const char *capability, uint64_t setting)
{
	return db_value(row, capability) ? (uint16_t)setting : -1;
}

void db_read_adaptive_routing(struct db_row *row)
{
	const int settings[ADAPTIVE_SETTING_COUNT] = {
		[SETTING_ENABLED] = db_value(row, "e") != 0,
		[SETTING_LEVELS] = setting_if(row, "by_sl_en", db_value(row, "enable_by_sl_mask")),
		[SETTING_STATIC_TRANSPORTS] =
			setting_if(row, "by_transp_cap", db_value(row, "by_transport_disable")),
		[SETTING_HASHED_LEVELS] = setting_if(
			row, "is_hbf_supported",
			db_value(row, "by_sl_hbf_en") ? db_value(row, "enable_by_sl_mask_hbf") : 0),
		[SETTING_FAST_RECOVERY] = setting_if(row, "is_fr_sup", db_value(row, "fr_enabled")),
		[SETTING_FAULT_NOTICES] =
			setting_if(row, "is_pfrn_supported", db_value(row, "pfrn_enabled")),
	};
	struct draft_node *node = db_place(row, NULL).node;

	if (!node || node->facts.type != NODE_SWITCH || node->adaptive_info)
		return;
	node->adaptive_info = g_malloc0(ADAPTIVE_INFO_SIZE);
	adaptive_encode(node->adaptive_info, settings);
}
