#pragma once

/* Named values that plugins attach to ports. Port 0 stands for the node. */

#include "fabric/cells.h"

/* Names that mean something to the core; the plugin header has the same. */
#define VALUE_PORT_LABEL "port_label"
#define VALUE_CABLE_SERIAL "module_serial"
#define VALUE_PHY_SOURCE "phy_source"
#define VALUE_EFFECTIVE_ERRORS "phy_effective_errors"
#define VALUE_SYMBOL_ERRORS "phy_symbol_errors"
/* Those of the shipped plugins that the core reads too. */
#define VALUE_PHY_SECONDS "phy_seconds"
#define VALUE_RX_POWER "rx_power_mw_lane" /* and its number */
/* Bit N stands for slot N. Set only if all that belongs to those parts was read. */
#define VALUE_FANS "fans_fitted"
#define VALUE_SUPPLIES "psus_fitted"
/* "b8:00.0", of an adapter's port. Only ibdiagnet's database gives it. */
#define VALUE_PCI_ADDRESS "pci_address"

/* Of a node that left a class of queries unanswered, or whose kind did: an enum class_silence. */
#define VALUE_VENDOR_SILENCE "vendor_silence"
#define VALUE_CONGESTION_SILENCE "congestion_silence"

enum class_silence {
	SILENT_WITHOUT_KEY = 1,
	SILENT_WITH_KEY,
};

struct value {
	const char *name; /* from g_intern_string() */
	uint32_t next; /* private */
	enum cell_type type;
	union {
		int64_t integer;
		double real;
		const char *text; /* from fabric_intern() */
	};
};

/* Replaces the port's value of that name. */
void fabric_set_value(struct fabric *fabric, uint32_t port, struct value value);
/* Removes the port's measurements and counts, which are the reals. */
void fabric_remove_reals(struct fabric *fabric, uint32_t port);
/* These give NULL if there is none. */
const struct value *first_value(const struct fabric *fabric, uint32_t port);
const struct value *next_value(const struct fabric *fabric, const struct value *value);
const struct value *find_value(const struct fabric *fabric, uint32_t port, const char *name);
const char *find_text_value(const struct fabric *fabric, uint32_t port, const char *name);

#define for_each_value(fabric, port, each)                                   \
	for (const struct value *(each) = first_value(fabric, port); (each); \
	     (each) = next_value(fabric, each))

/* NaN for text, and for NULL. */
double value_number(const struct value *value);
/* Light is kept in milliwatts, and shown in dBm to two decimals. */
double dbm_of(double milliwatts);
/* Free it. */
char *value_as_text(const struct value *value);
void put_value(struct row *row, const struct value *value);
