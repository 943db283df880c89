/*
 * The interface between ibvet and its plugins; see ibvet-plugins(7).
 *
 * It only grows: structs gain fields at their end, and enums gain values. Each struct that a plugin
 * fills starts with its size, so that a newer ibvet reads no more than the plugin knew of. A new
 * field will start past the whole of that size, never in a struct's padding.
 */
#ifndef IBVET_PLUGIN_H
#define IBVET_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IBVET_PLUGIN_ABI 1
#define IBVET_NONE UINT32_MAX

enum ibvet_node_type {
	IBVET_ADAPTER = 1,
	IBVET_SWITCH,
	IBVET_ROUTER,
	IBVET_AGGREGATION_NODE,
};

/* Nodes are numbered from 0, as in the reports. Texts live until the callback returns. */
struct ibvet_node {
	uint64_t guid;
	const char *name, *description;
	const char *firmware, *psid; /* or NULL */
	uint32_t type; /* enum ibvet_node_type */
	uint32_t vendor_id, device_id;
	/* The index of its port 0, which stands for the whole node. Ports 1 and up follow that. */
	uint32_t first_port, port_count;
};

/* Ports are indexed from 0 across all nodes. */
struct ibvet_port {
	uint32_t node, number;
	uint32_t peer; /* or IBVET_NONE */
	uint32_t lid, capabilities, capabilities2; /* on a switch, those of port 0 */
	uint32_t lanes; /* 0 if unknown */
	const char *speed; /* "SDR" to "XDR", or "" */
	double gbps; /* the data rate, or 0 */
	bool is_up;
	bool is_internal; /* its link is no cable: to an aggregation node, or inside a chassis */
	/* XDR: each lane of a cable is a port, called a plane. Otherwise these are 0 and the port.
	 */
	uint32_t plane __attribute__((aligned(8))); /* from 1 */
	uint32_t plane_count;
	uint32_t next_plane; /* of the same end of the cable, in a ring */
};

/* One snapshot, during one of the plugin's callbacks. */
struct ibvet_scan {
	uint32_t size; /* a field past this is not there */
	const struct ibvet_api *api;
	uint32_t node_count, port_count;
	bool wants_phy; /* the user gave --phy; in `check`, the snapshot has such values */
	void *data; /* the plugin's own; NULL at the start of `collect`, and of `check` */
	bool wants_devices; /* --phy, or `ibvet show` asks about a few: read their parts and
			       settings */
};

enum ibvet_outcome {
	IBVET_ANSWERED,
	IBVET_REFUSED, /* by this device; or it was not sent, for the manual's reasons */
	IBVET_UNANSWERED,
};

enum {
	IBVET_CLASS_SMP = 0x81, /* goes by directed route; 0x04, 0x09 to 0x0f and 0x21 go by LID */
	IBVET_MAD_SIZE = 256,
	IBVET_MAD_HEADER_SIZE = 24,
};

struct ibvet_query;

/* `mad` is the whole reply if it was answered, and else NULL. It may ask further queries. */
typedef void ibvet_reply_function(struct ibvet_scan *scan, const struct ibvet_query *query,
				  enum ibvet_outcome outcome, const uint8_t *mad);

/* Always a Get: a plugin cannot change the fabric. */
struct ibvet_query {
	uint32_t size;
	uint32_t port; /* it goes to the device that has this port */
	uint8_t management_class;
	uint16_t attribute;
	uint32_t modifier;
	/*
	 * Tells apart questions with one attribute, such as registers, which a device may refuse
	 * apart.
	 */
	uint16_t variant;
	/* Bytes to put into the MAD at `data_offset`, from 32 on; for an SMP, from 64 to 127. */
	uint16_t data_offset, data_size;
	const void *data; /* NULL in the reply */
	ibvet_reply_function *on_reply;
	uint64_t tag; /* the plugin's own */
};

/* Values of these names mean something to ibvet. These are text: */
#define IBVET_VALUE_FIRMWARE "firmware" /* of a node; it becomes that column */
#define IBVET_VALUE_PSID "psid" /* likewise */
#define IBVET_VALUE_PORT_LABEL "port_label" /* what the front panel says */
#define IBVET_VALUE_CABLE_SERIAL "module_serial" /* findings about the cable quote it */
#define IBVET_VALUE_PHY_SOURCE "phy_source" /* without it, the port's "phy" is not checked */
/* These are counts. A link on which one rises is not called clean. */
#define IBVET_VALUE_EFFECTIVE_ERRORS "phy_effective_errors"
#define IBVET_VALUE_SYMBOL_ERRORS "phy_symbol_errors"

enum ibvet_severity {
	IBVET_INFO,
	IBVET_WARNING,
	IBVET_ERROR,
};

struct ibvet_check {
	uint32_t size;
	const char *name; /* "family.check", in small letters, digits and '_' */
	const char *title, *explanation;
	const char *action; /* the usual next step */
	const char *noun; /* what its findings count, in the plural */
	bool blames_cable; /* its findings name both ends, and merge with others on that cable */
};

/* The one struct that never grows, since it comes in arrays. */
struct ibvet_evidence {
	const char *key;
	const char *text; /* or NULL for the number */
	double number;
};

struct ibvet_finding {
	uint32_t size;
	const char *check; /* the name of one of this plugin's */
	uint32_t severity; /* enum ibvet_severity */
	uint32_t port; /* or IBVET_NONE */
	const char *message;
	const char *action; /* or NULL for the check's */
	/* Follows "12 links" if many findings share it and become one; NULL keeps them apart. */
	const char *plural;
	double weight; /* ranks the findings of one check: the larger, the worse */
	const struct ibvet_evidence *evidence;
	uint32_t evidence_count;
};

/* ibvet copies whatever it is given. A call that breaks these rules does nothing. */
struct ibvet_api {
	uint32_t size; /* a function past this is not there */
	/* These fill `size` bytes, with zeros for what this ibvet does not know. */
	void (*get_node)(struct ibvet_scan *scan, uint32_t node, struct ibvet_node *out,
			 size_t size);
	void (*get_port)(struct ibvet_scan *scan, uint32_t port, struct ibvet_port *out,
			 size_t size);

	/* Only from `collect` and from replies. ibvet keeps to its windows, and retries. */
	void (*ask)(struct ibvet_scan *scan, const struct ibvet_query *query);
	/*
	 * Not from `check`. A name is of small letters, digits and '_'. Text ends at `length` or a
	 * NUL, and may hold any bytes. `ibvet diff` lists any change of a text or an integer, so a
	 * measurement or a count that always moves should be a real, which it lists if that changes
	 * tenfold.
	 */
	void (*set_text)(struct ibvet_scan *scan, uint32_t port, const char *name, const char *text,
			 size_t length);
	void (*set_integer)(struct ibvet_scan *scan, uint32_t port, const char *name,
			    int64_t value);
	void (*set_real)(struct ibvet_scan *scan, uint32_t port, const char *name, double value);

	/* Any plugin's values, also from a stored scan. NULL or NaN if there is none. */
	const char *(*get_text)(struct ibvet_scan *scan, uint32_t port, const char *name);
	double (*get_number)(struct ibvet_scan *scan, uint32_t port, const char *name);
	/*
	 * The same port's in a soak's baseline or the last stored scan, which is `*seconds` older.
	 * With --phy, that is the last scan with --phy.
	 */
	double (*get_earlier_number)(struct ibvet_scan *scan, uint32_t port, const char *name,
				     double *seconds);
	/*
	 * From the rules' [phy] or [plugin NAME], as "phy" or NAME. Infinite for "off"; NaN if
	 * absent. A bit error rate that [phy] leaves to the "device" is negative.
	 */
	double (*get_setting)(struct ibvet_scan *scan, const char *section, const char *key);

	/* Only from `check`. */
	void (*report)(struct ibvet_scan *scan, const struct ibvet_finding *finding);
	/*
	 * Only from `check`, for `ibvet cables`: how much room the port has in one `measure`, such
	 * as "light". At 0 percent its check begins to report, and 100 is ample.
	 */
	void (*report_margin)(struct ibvet_scan *scan, uint32_t port, const char *measure,
			      double percent, const char *message);
};

/* Any callback may be NULL. All run in one thread. */
struct ibvet_plugin {
	uint32_t abi; /* IBVET_PLUGIN_ABI */
	uint32_t size;
	const char *name, *version, *summary;
	const struct ibvet_check *const *checks; /* ends with NULL; or NULL */
	/* After discovery, in a live scan: asks its first queries. */
	void (*collect)(struct ibvet_scan *scan);
	/* After the last reply, or when the scan is stopped before that: frees `scan->data`. */
	void (*collected)(struct ibvet_scan *scan);
	/* For every snapshot, live or not. It has only the values to go by. */
	void (*check)(struct ibvet_scan *scan);
};

/* The one symbol that a plugin exports. */
extern __attribute__((visibility("default"))) const struct ibvet_plugin ibvet_plugin;

static inline struct ibvet_node ibvet_node_at(struct ibvet_scan *scan, uint32_t node)
{
	struct ibvet_node out;

	scan->api->get_node(scan, node, &out, sizeof(out));
	return out;
}

static inline struct ibvet_port ibvet_port_at(struct ibvet_scan *scan, uint32_t port)
{
	struct ibvet_port out;

	scan->api->get_port(scan, port, &out, sizeof(out));
	return out;
}

#ifdef __cplusplus
}
#endif

#endif
