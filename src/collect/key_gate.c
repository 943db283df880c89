#include "collect/key_gate.h"

#include "base/each.h"
#include "collect/silence.h"
#include "fabric/lookup.h"
#include "fabric/values.h"

#include <infiniband/mad.h>

enum {
	TRIAL_MADS = 8, /* to a kind of device that has not replied yet */
	SILENCES_TO_BLAME_KEY = 8, /* fewer in one kind may be chance, and are tried again */
};

enum contact {
	CONTACT_NONE,
	CONTACT_ASKED,
	CONTACT_REPLIED,
	CONTACT_SILENT,
};

/* The devices of one model, in one class. Those for which we have a key are a kind apart. */
struct gated_kind {
	uint64_t id;
	enum contact contact;
	unsigned silences;
	GPtrArray *waiting; /* of struct gated_port, until the kind has replied */
};

/* One end port in one class. Its first query is the only one sent until it has replied. */
struct gated_port {
	uint64_t id;
	struct gated_kind *kind;
	enum contact contact;
	uint32_t end_port;
	uint8_t management_class;
	struct query first;
	GArray *held; /* its further queries, or NULL */
};

struct key_gate {
	struct collector *collector;
	GHashTable *kinds, *targets;
	bool has_loss; /* so that silence says little */
};

bool class_is_gated(uint8_t management_class)
{
	return management_class != IB_SMI_DIRECT_CLASS && management_class != IB_PERFORMANCE_CLASS;
}

static void free_kind(void *kind)
{
	g_ptr_array_unref(((struct gated_kind *)kind)->waiting);
	g_free(kind);
}

static void free_target(void *data)
{
	struct gated_port *target = data;

	g_clear_pointer(&target->held, g_array_unref);
	g_free(target);
}

struct key_gate *key_gate_new(struct collector *collector)
{
	struct key_gate gate = {
		.collector = collector,
		.kinds = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_kind),
		.targets = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_target),
	};

	for (uint32_t i = 0; i < collector->fabric->incidents->len; i++)
		gate.has_loss |= incident_at(collector->fabric, i)->kind == INCIDENT_LOSS;
	return g_memdup2(&gate, sizeof(gate));
}

void key_gate_free(struct key_gate *gate)
{
	g_hash_table_unref(gate->targets);
	g_hash_table_unref(gate->kinds);
	g_free(gate);
}

static uint64_t key_of(const struct key_gate *gate, const struct gated_port *target)
{
	return collector_class_key(gate->collector, target->management_class, target->end_port);
}

static struct gated_kind *kind_of(struct key_gate *gate, const struct gated_port *target)
{
	const struct node *node = node_of(gate->collector->fabric, target->end_port);
	uint64_t id = (uint64_t)node->vendor_id << 32 | (uint64_t)node->device_id << 16 |
		      target->management_class << 8 | (key_of(gate, target) != 0);
	struct gated_kind *kind = g_hash_table_lookup(gate->kinds, &id);

	if (!kind) {
		kind = g_new(struct gated_kind, 1);
		*kind = (struct gated_kind){ .id = id, .waiting = g_ptr_array_new() };
		g_hash_table_insert(gate->kinds, &kind->id, kind);
	}
	return kind;
}

static struct gated_port *target_of(struct key_gate *gate, const struct query *query)
{
	uint32_t end_port = end_port_of(gate->collector->fabric, query->subject);
	uint8_t management_class = query->query_type->management_class;
	uint64_t id = (uint64_t)end_port << 8 | management_class;
	struct gated_port *target = g_hash_table_lookup(gate->targets, &id);

	if (!target) {
		target = g_new(struct gated_port, 1);
		*target = (struct gated_port){ .id = id,
					       .end_port = end_port,
					       .management_class = management_class };
		target->kind = kind_of(gate, target);
		g_hash_table_insert(gate->targets, &target->id, target);
	}
	return target;
}

/* What earlier scans know a device by. A new key makes it a new one, which is asked at once. */
static struct silent_subject device_subject(const struct key_gate *gate,
					    const struct gated_port *target)
{
	return (struct silent_subject){
		.port_guid = port_at(gate->collector->fabric, target->end_port)->guid,
		.key = key_of(gate, target),
		.management_class = target->management_class
	};
}

/* A kind is known by its first device, since another subnet has the same kinds. */
static struct silent_subject kind_subject(const struct key_gate *gate,
					  const struct gated_kind *kind)
{
	struct silent_subject subject = device_subject(gate, kind->waiting->pdata[0]);

	subject.is_kind = true;
	return subject;
}

static void queue_held(const struct key_gate *gate, struct gated_port *target)
{
	for (guint i = 0; target->held && i < target->held->len; i++)
		engine_ask(gate->collector->engine, g_array_index(target->held, struct query, i));
	g_clear_pointer(&target->held, g_array_unref);
}

static void mark_silent(const struct key_gate *gate, struct gated_port *target)
{
	struct fabric *fabric = gate->collector->fabric;
	const char *name = target->management_class == IB_CC_CLASS ? VALUE_CONGESTION_SILENCE
								   : VALUE_VENDOR_SILENCE;

	target->contact = CONTACT_SILENT;
	if (target->management_class == IB_CC_CLASS || target->management_class == VENDOR_CLASS)
		fabric_set_value(fabric, node_of(fabric, target->end_port)->first_port,
				 (struct value){ .name = g_intern_static_string(name),
						 .type = CELL_INTEGER,
						 .integer = key_of(gate, target)
								    ? SILENT_WITH_KEY
								    : SILENT_WITHOUT_KEY });
	queue_held(gate, target);
}

/* The engine ends its queries unsent, as key_gate_refuses() tells it to. */
static void leave_alone(const struct key_gate *gate, struct gated_port *target)
{
	engine_ask(gate->collector->engine, target->first);
	mark_silent(gate, target);
}

static unsigned all_tries(const struct key_gate *gate)
{
	return gate->collector->options->limits.retries + 1;
}

static void send_first(const struct key_gate *gate, struct gated_port *target, unsigned tries)
{
	target->contact = CONTACT_ASKED;
	target->first.max_tries = tries;
	engine_ask(gate->collector->engine, target->first);
}

/* For a device whose kind replies. */
static void approach(const struct key_gate *gate, struct gated_port *target)
{
	if (silence_skips(gate->collector->options->silence, device_subject(gate, target)))
		leave_alone(gate, target);
	else
		send_first(gate, target, gate->has_loss ? all_tries(gate) : 1);
}

void key_gate_ask(struct key_gate *gate, struct query query)
{
	struct gated_port *target = target_of(gate, &query);

	if (target->contact >= CONTACT_REPLIED) {
		engine_ask(gate->collector->engine, query);
	} else if (target->first.query_type) {
		if (!target->held)
			target->held = g_array_new(false, false, sizeof(query));
		g_array_append_val(target->held, query);
	} else {
		target->first = query;
		if (target->kind->contact == CONTACT_REPLIED)
			approach(gate, target);
		else if (target->kind->contact == CONTACT_SILENT)
			leave_alone(gate, target);
		else
			g_ptr_array_add(target->kind->waiting, target);
	}
}

/* For a device that was silent although its kind replies. Returns whether it gets more tries. */
static bool ask_again(const struct key_gate *gate, struct gated_port *target)
{
	if (target->first.tries < all_tries(gate) &&
	    target->kind->silences++ < SILENCES_TO_BLAME_KEY) {
		send_first(gate, target, all_tries(gate));
		return true;
	}
	silence_note(gate->collector->options->silence, device_subject(gate, target));
	return false;
}

static void open_kind(const struct key_gate *gate, struct gated_kind *kind)
{
	silence_forget(gate->collector->options->silence, kind_subject(gate, kind));
	kind->contact = CONTACT_REPLIED;
	for_each_item(struct gated_port, kind->waiting, target) {
		if (target->contact != CONTACT_NONE)
			continue;
		if (!target->first.tries)
			approach(gate, target);
		else if (!ask_again(gate, target))
			leave_alone(gate, target);
	}
}

bool key_gate_takes_back(struct key_gate *gate, const struct query *query,
			 const struct reply *reply)
{
	struct silence *silence = gate->collector->options->silence;
	struct gated_port *target = target_of(gate, query);
	struct gated_kind *kind = target->kind;

	if (target->contact != CONTACT_ASKED)
		return false;
	/* Any reply shows that the key is right or not needed, also one that says busy. */
	if (reply->outcome != OUTCOME_UNANSWERED || query->busy_replies) {
		target->contact = CONTACT_REPLIED;
		silence_forget(silence, device_subject(gate, target));
		queue_held(gate, target);
		if (kind->contact != CONTACT_REPLIED)
			open_kind(gate, kind);
		return false;
	}
	target->first.tries = query->tries;
	if (kind->contact != CONTACT_REPLIED) {
		target->contact = CONTACT_NONE;
		return true;
	}
	if (ask_again(gate, target))
		return true;
	mark_silent(gate, target);
	return false;
}

bool key_gate_refuses(struct key_gate *gate, const struct query *query)
{
	return target_of(gate, query)->contact == CONTACT_SILENT;
}

/* From all over the fabric, since neighbours are often alike; but not those known to be silent. */
static void try_kind(const struct key_gate *gate, struct gated_kind *kind)
{
	g_autoptr(GPtrArray) hopeful = g_ptr_array_new();

	for_each_item(struct gated_port, kind->waiting, target)
		if (!silence_knows(gate->collector->options->silence, device_subject(gate, target)))
			g_ptr_array_add(hopeful, target);

	const GPtrArray *choice = hopeful->len ? hopeful : kind->waiting;
	guint count = MIN(choice->len, TRIAL_MADS), last = choice->len - 1;

	kind->contact = CONTACT_ASKED;
	for (guint i = 0; i < count; i++)
		send_first(gate, choice->pdata[i ? i * last / (count - 1) : 0],
			   MIN(TRIAL_MADS / count, all_tries(gate)));
}

static void close_kind(const struct key_gate *gate, struct gated_kind *kind)
{
	kind->contact = CONTACT_SILENT;
	for_each_item(struct gated_port, kind->waiting, target)
		leave_alone(gate, target);
}

bool key_gate_advance(struct key_gate *gate)
{
	struct silence *silence = gate->collector->options->silence;
	g_autoptr(GList) kinds = g_hash_table_get_values(gate->kinds);
	bool any = false;

	for (GList *link = kinds; link; link = link->next) {
		struct gated_kind *kind = link->data;

		if (kind->contact >= CONTACT_REPLIED)
			continue;
		any = true;
		if (kind->contact == CONTACT_ASKED) {
			silence_note(silence, kind_subject(gate, kind));
			close_kind(gate, kind);
		} else if (silence_skips(silence, kind_subject(gate, kind))) {
			close_kind(gate, kind);
		} else {
			try_kind(gate, kind);
		}
	}
	return any;
}
