#include "collect/asking.h"

#include "collect/collector.h"
#include "collect/key_gate.h"
#include "fabric/lookup.h"
#include "mad/packet.h"

#include <infiniband/mad.h>
#include <string.h>

enum {
	FAILURES_TO_DOUBT = 8,
	SAMPLES = 8,
	FIRST_DATA_BYTE = 32, /* before it lie the header and the key */
	SMP_DATA_END = 128,
};

struct asker {
	struct collector collector; /* first, so that the engine's context leads here */
	const bool *selected;
	uint32_t *shared_lids;
	bool has_routes;
	GQueue waiting;
	GHashTable *kinds;
	struct key_gate *gate;
};

/*
 * One type of query to one kind of device. Those that fail first may be the only dead or old ones,
 * so the rest are put off, and are given up only when a sample from all over the fabric fails too.
 */
struct device_kind {
	uint64_t key;
	unsigned failures;
	bool has_answered, is_sampled;
	GArray *deferred; /* of struct query */
};

struct pending_request {
	struct query_type query_type; /* first, so that a query leads here */
	GList link;
	answer_function *answer;
	struct device_kind *kind;
	uint32_t modifier;
	uint16_t data_offset, data_size;
	bool is_refused; /* without being sent */
	bool is_sample, is_gated;
	max_align_t context[]; /* and after it the data */
};

static void free_kind(void *kind)
{
	g_array_unref(((struct device_kind *)kind)->deferred);
	g_free(kind);
}

struct asker *asker_new(struct transport *transport, const struct collect_options *options,
			struct fabric *fabric, const bool *selected)
{
	struct asker *asker = g_new0(struct asker, 1);

	collector_init(&asker->collector, transport, options);
	collector_begin(&asker->collector, fabric);
	asker->selected = selected;
	asker->shared_lids = fabric_shared_lids(fabric);
	asker->kinds = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_kind);
	asker->gate = key_gate_new(&asker->collector);
	return asker;
}

static struct pending_request *pending_of(const struct query *query)
{
	return (struct pending_request *)query->query_type;
}

static struct device_kind *kind_of(const struct asker *asker, const struct asker_request *request)
{
	const struct node *node = node_of(asker->collector.fabric, request->port);
	/* The attribute comes last, since only the low half is hashed. */
	uint64_t key = (uint64_t)(node->vendor_id & 0xff) << 56 |
		       (uint64_t)request->management_class << 48 | (uint64_t)node->device_id << 32 |
		       (uint64_t)request->variant << 16 | request->attribute;
	struct device_kind *kind = g_hash_table_lookup(asker->kinds, &key);

	if (!kind) {
		kind = g_new(struct device_kind, 1);
		*kind = (struct device_kind){ key, .deferred = g_array_new(false, false,
									   sizeof(struct query)) };
		g_hash_table_insert(asker->kinds, &kind->key, kind);
	}
	return kind;
}

/*
 * A LID that left its counters unanswered would only cost more timeouts. A limited member asks only
 * those that did answer, since the others would count P_Key violations.
 */
static bool answers_by_lid(const struct asker *asker, uint32_t port)
{
	const struct fabric *fabric = asker->collector.fabric;
	const struct port *local = port_at(fabric, fabric->origin);
	bool was_silent = asker->collector.transport->is_limited_member;

	for_each_port_of(fabric, port_at(fabric, port)->node, other) {
		if (end_port_of(fabric, other) != end_port_of(fabric, port))
			continue;
		was_silent |= counters_of(fabric, other)->reading == READING_UNANSWERED;
		if (counters_of(fabric, other)->reading == READING_OK) {
			was_silent = false;
			break;
		}
	}
	return !was_silent && is_unicast_lid(lid_of(fabric, port)) &&
	       asker->shared_lids[end_port_of(fabric, port)] == NONE &&
	       is_unicast_lid(local->lid) && (!local->number || local->state >= PORT_ACTIVE);
}

static enum preparation prepare(void *context, const struct query *query,
				struct query_address *address, uint8_t *payload)
{
	struct asker *asker = context;
	const struct pending_request *pending = pending_of(query);
	struct device_kind *kind = pending->kind;

	if (pending->is_refused || (pending->is_gated && key_gate_refuses(asker->gate, query)))
		return UNROUTABLE;
	memcpy(payload - PAYLOAD_OFFSET + pending->data_offset,
	       (uint8_t *)pending->context + query->block, pending->data_size);
	address->modifier = pending->modifier;
	collector_address_by_lid(&asker->collector, query, address);
	if (query_type_is_smp(query->query_type)
		    ? address_node(&asker->collector, query->subject, address) != PREPARED
		    : !answers_by_lid(asker, query->subject))
		return UNROUTABLE;
	if (kind->has_answered || kind->failures < FAILURES_TO_DOUBT || pending->is_sample)
		return PREPARED;
	g_array_append_vals(kind->deferred, query, 1);
	return UNNEEDED;
}

static void finish(void *context, const struct query *query, const struct reply *reply)
{
	struct asker *asker = context;
	/* Others of its kind refused the query, so they have no key that we lack. */
	static const struct reply refusal = { .outcome = OUTCOME_REFUSED };

	if (pending_of(query)->is_gated &&
	    key_gate_takes_back(asker->gate, query,
				pending_of(query)->is_refused ? &refusal : reply))
		return;

	g_autofree struct pending_request *pending = pending_of(query);
	bool is_answered = reply->outcome == OUTCOME_ANSWERED;

	pending->kind->has_answered |= is_answered;
	/* Silence in a gated class is the gate's matter. */
	pending->kind->failures += pending->is_gated ? reply->outcome == OUTCOME_REFUSED
						     : reply->address && !is_answered;
	g_queue_unlink(&asker->waiting, &pending->link);
	pending->answer(pending->context, pending->is_refused ? OUTCOME_REFUSED : reply->outcome,
			is_answered ? reply->payload - PAYLOAD_OFFSET : NULL);
}

static bool can_be_sent(const struct asker *asker, const struct asker_request *request)
{
	struct transport *transport = asker->collector.transport;
	bool is_smp = request->management_class == IB_SMI_DIRECT_CLASS;

	if (asker->selected &&
	    !asker->selected[port_at(asker->collector.fabric, request->port)->node])
		return false;
	if (request->data_size &&
	    (request->data_offset < (is_smp ? PAYLOAD_OFFSET : FIRST_DATA_BYTE) ||
	     request->data_offset + request->data_size > (is_smp ? SMP_DATA_END : PACKET_SIZE)))
		return false;
	/* The subnet administrator serves the whole fabric, so plugins must not load it. */
	return request->management_class != IB_SA_CLASS &&
	       transport->opens_class(transport, request->management_class);
}

static void queue(struct asker *asker, struct pending_request *pending,
		  const struct asker_request *request)
{
	const struct fabric *fabric = asker->collector.fabric;
	const struct port *port = port_at(fabric, request->port);
	struct query query = {
		.query_type = &pending->query_type,
		.device = port->node,
		/* An adapter's port 0 has no address of its own. */
		.subject = port->number ? request->port : node_main_port(fabric, port->node),
		.block = request->context_size, /* where the data starts */
	};

	pending->is_gated = class_is_gated(request->management_class) && !pending->is_refused &&
			    answers_by_lid(asker, query.subject);
	if (pending->is_gated)
		key_gate_ask(asker->gate, query);
	else
		engine_ask(asker->collector.engine, query);
}

void asker_ask(struct asker *asker, const struct asker_request *request)
{
	bool is_refused = !can_be_sent(asker, request);
	unsigned data_size = is_refused ? 0 : request->data_size;
	struct pending_request *pending =
		g_malloc(sizeof(*pending) + request->context_size + data_size);

	*pending = (struct pending_request){
		.query_type = { request->management_class, request->attribute,
				.is_set = request->is_set, .prepare = prepare, .finish = finish },
		.link.data = pending,
		.answer = request->answer,
		.modifier = request->modifier,
		.kind = kind_of(asker, request),
		.data_offset = data_size ? request->data_offset : 0,
		.data_size = data_size,
		.is_refused = is_refused,
	};
	memcpy(pending->context, request->context, request->context_size);
	if (data_size)
		memcpy((uint8_t *)pending->context + request->context_size, request->data,
		       data_size);
	if (query_type_is_smp(&pending->query_type) && !asker->has_routes) {
		routes_adopt(&asker->collector);
		asker->has_routes = true;
	}
	g_queue_push_tail_link(&asker->waiting, &pending->link);
	queue(asker, pending, request);
}

/* Queues a sample, or after that all the rest: to be sent, or to be refused. */
static void queue_deferred(struct asker *asker, struct device_kind *kind)
{
	g_autoptr(GArray) queries = g_array_copy(kind->deferred);
	bool takes_sample = !kind->has_answered && !kind->is_sampled;
	guint step = (queries->len + SAMPLES - 1) / SAMPLES;

	g_array_set_size(kind->deferred, 0);
	for (guint i = 0; i < queries->len; i++) {
		const struct query *query = &g_array_index(queries, struct query, i);

		if (takes_sample && (queries->len - 1 - i) % step) {
			g_array_append_vals(kind->deferred, query, 1);
			continue;
		}
		pending_of(query)->is_sample = takes_sample;
		pending_of(query)->is_refused = !takes_sample && !kind->has_answered;
		engine_ask(asker->collector.engine, *query);
	}
	kind->is_sampled = true;
}

/* Returns whether anything had been put off. */
static bool queue_all_deferred(struct asker *asker)
{
	g_autoptr(GList) kinds = g_hash_table_get_values(asker->kinds);
	bool any = false;

	for (GList *link = kinds; link; link = link->next) {
		struct device_kind *kind = link->data;

		if (kind->deferred->len) {
			queue_deferred(asker, kind);
			any = true;
		}
	}
	return any;
}

bool asker_finish(struct asker *asker, GError **error)
{
	key_gate_advance(asker->gate);
	while (collector_run(&asker->collector) &&
	       (queue_all_deferred(asker) || key_gate_advance(asker->gate)))
		;

	bool done = collector_check_transport(&asker->collector, error);

	collector_destroy(&asker->collector);
	for (GList *link; (link = g_queue_pop_head_link(&asker->waiting));)
		g_free(link->data);
	key_gate_free(asker->gate);
	g_hash_table_unref(asker->kinds);
	g_free(asker->shared_lids);
	g_free(asker);
	return done;
}
