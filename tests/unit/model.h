#pragma once

/* A made-up fabric, which shares no code with the product. Node 0 is where scans start. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct model_port {
	struct model_node *peer;
	unsigned peer_port;
	unsigned loss_percent; /* of what comes in */
	uint16_t symbol_errors, rcv_errors;
	uint64_t wide_rcv_errors;
};

struct model_node {
	char name[32]; /* unique, also among clones */
	unsigned index;
	uint64_t guid;
	bool is_switch;
	unsigned port_count;
	unsigned lid; /* an adapter's port N has lid + N - 1 */
	struct model_port ports[256];
	bool state_changed;

	/* Faults. */
	bool dead, guid_changes, refuses_wide_counters, forgets_port_select;
	bool is_limited_member; /* of the default partition */
	unsigned agent_queue_pair; /* to which it redirects performance MADs, or 0 */
	bool agent_moves; /* with each redirection */
	enum {
		VENDOR_ANSWERS,
		VENDOR_REFUSES,
		VENDOR_IS_SILENT
	} vendor_class;
	unsigned drop_percent; /* of the SMPs for this node; no counter shows them */
	unsigned smp_buffers; /* it drops the SMPs in flight beyond these; 0 for no limit */
	int64_t delay_us;
	int told_port_count, told_local_port, told_type; /* -1 for the truth */

	/* What it has been through. */
	unsigned in_flight, peak_in_flight, wide_queries, p_key_violations;
};

struct model {
	GPtrArray *nodes;
	unsigned next_lid;
};

struct model *model_new(void);
void model_free(struct model *model);
typedef struct model Model;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

struct model_node *model_add(struct model *model, bool is_switch, unsigned port_count);
void model_connect(struct model_node *a, unsigned a_port, struct model_node *b, unsigned b_port);
void model_unplug(struct model_node *node, unsigned port);
struct model_node *model_find(const struct model *model, const char *name);

static inline struct model_node *model_node(const struct model *model, unsigned index)
{
	return model->nodes->pdata[index];
}

/* "leafN" has hosts on ports 1..size and "spineM" on port size + M + 1; hosts are "hostN". */
struct model *model_fat_tree(unsigned size);
/* Connected, with trunks, loopback cables, dual-port adapters and free ports. */
struct model *model_random(GRand *random);

/* The answers of a node that was reached by port `entry`. They return the MAD's status. */
unsigned model_answer_smp(const struct model *model, struct model_node *node, unsigned entry,
			  unsigned attribute, unsigned modifier, uint8_t *data);
unsigned model_answer_performance(struct model_node *node, unsigned attribute, uint8_t *data);
