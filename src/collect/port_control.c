#include "collect/port_control.h"

#include "base/error.h"
#include "collect/collector.h"
#include "fabric/names.h"
#include "fabric/planes.h"

#include <infiniband/mad.h>
#include <string.h>

enum {
	POLL_US = 200000,
	DROP_US = 2000000, /* a port may answer first and drop its link afterwards */
	ACTIVATION_US = 15000000, /* for the subnet manager, which by default sweeps every 10 s */
};

struct port_control {
	struct collector collector; /* first, so that the engine's context leads here */
	struct collect_options options; /* without what would stop it between two steps */
	const struct collect_options *callers_options;
	uint32_t port;
	struct port before;
	struct port_setting setting;
	bool has_fdr10, has_dropped;
	/* Of the one query at a time: */
	uint32_t modifier;
	uint8_t payload[IB_SMP_DATA_SIZE];
	enum outcome outcome;
	uint64_t m_key;
};

static enum preparation prepare(void *context, const struct query *query,
				struct query_address *address, uint8_t *payload)
{
	struct port_control *control = context;
	enum preparation preparation = address_node(&control->collector, control->port, address);

	address->modifier = control->modifier;
	control->m_key = address->m_key;
	if (query->query_type->is_set)
		memcpy(payload, control->payload, sizeof(control->payload));
	return preparation;
}

static void finish(void *context, const struct query *query, const struct reply *reply)
{
	struct port_control *control = context;

	control->outcome = reply->outcome;
	if (reply->outcome == OUTCOME_ANSWERED)
		memcpy(control->payload, reply->payload, sizeof(control->payload));
}

static enum outcome ask(struct port_control *control, unsigned attribute, uint32_t modifier,
			bool is_set)
{
	const struct query_type query_type = { IB_SMI_DIRECT_CLASS, attribute, is_set,
					       .prepare = prepare, .finish = finish };

	control->modifier = modifier;
	control->outcome = OUTCOME_UNANSWERED;
	engine_reset_timeouts(control->collector.engine);
	/* The engine must not repeat a Set: the first may have worked. */
	engine_ask(control->collector.engine,
		   (struct query){ .query_type = &query_type, .max_tries = is_set });
	if (!collector_run(&control->collector))
		engine_cancel(control->collector.engine);
	return control->outcome;
}

static enum outcome get(struct port_control *control, unsigned attribute)
{
	return ask(control, attribute, port_at(control->collector.fabric, control->port)->number,
		   false);
}

static const struct port *end_port(const struct port_control *control)
{
	const struct fabric *fabric = control->collector.fabric;

	return port_at(fabric, end_port_of(fabric, control->port));
}

struct port_control *port_control_new(struct transport *transport,
				      const struct collect_options *options, struct fabric *fabric,
				      uint32_t port)
{
	struct port_control *control = g_new0(struct port_control, 1);

	control->options =
		(struct collect_options){ .limits = options->limits, .keys = options->keys };
	control->callers_options = options;
	control->port = port;
	collector_init(&control->collector, transport, &control->options);
	collector_begin(&control->collector, fabric);
	routes_adopt(&control->collector);
	for_each_plane(fabric, port, plane)
		port_progress(&control->collector, plane)->flags &= ~PEER_CONFIRMED;
	routes_recompute(&control->collector);
	return control;
}

void port_control_free(struct port_control *control)
{
	collector_destroy(&control->collector);
	g_free(control);
}

/* PortInfo comes last, so that it stays in the payload. */
static bool read_port(struct port_control *control, struct port *port)
{
	uint8_t extended[IB_SMP_DATA_SIZE] = { 0 };

	if (control->has_fdr10) {
		enum outcome outcome = get(control, IB_ATTR_MLNX_EXT_PORT_INFO);

		if (outcome == OUTCOME_UNANSWERED)
			return false;
		if (outcome == OUTCOME_ANSWERED)
			memcpy(extended, control->payload, sizeof(extended));
	}
	if (get(control, IB_ATTR_PORT_INFO) != OUTCOME_ANSWERED)
		return false;
	*port = *port_at(control->collector.fabric, control->port);
	decode_port_info(control->payload, port, end_port(control));

	struct rate rate = port->rate;

	decode_mellanox_port_info(extended, port);
	if (rate.speed != SPEED_QDR)
		port->rate = rate;
	return true;
}

/* A directed route leads to whatever is cabled there now. */
static bool is_same_node(struct port_control *control)
{
	return ask(control, IB_ATTR_NODE_INFO, 0, false) == OUTCOME_ANSWERED &&
	       decode_node_info(control->payload).guid ==
		       node_of(control->collector.fabric, control->port)->guid;
}

static bool out_of_reach(const struct port_control *control, GError **error)
{
	return collector_check_transport(&control->collector, error) &&
	       fail(error, "%s no longer answers where the scan found it",
		    port_label(control->collector.fabric, control->port).text);
}

bool port_control_read(struct port_control *control, struct port *port, GError **error)
{
	control->has_fdr10 =
		has_mellanox_port_info(node_of(control->collector.fabric, control->port));
	if (!is_same_node(control) || !read_port(control, port))
		return out_of_reach(control, error);
	control->has_fdr10 = port->supported.speeds >> SPEED_FDR10 & 1;
	control->before = *port;
	return true;
}

static bool set_fdr10(struct port_control *control, GError **error)
{
	uint16_t speeds = control->setting.speeds;

	if (!speeds || !((speeds ^ control->before.enabled.speeds) >> SPEED_FDR10 & 1))
		return true;
	/* This one drops no link, so it can simply be repeated. */
	for (unsigned try = 0; try <= control->options.limits.retries; try++) {
		if (get(control, IB_ATTR_MLNX_EXT_PORT_INFO) != OUTCOME_ANSWERED)
			break;
		encode_mellanox_port_info(control->payload, speeds);
		if (ask(control, IB_ATTR_MLNX_EXT_PORT_INFO, control->before.number, true) ==
		    OUTCOME_ANSWERED)
			return true;
	}
	return fail(error, "the port did not confirm the change of FDR10");
}

static bool shows_drop(const struct port_control *control, const struct port *now)
{
	return !port_is_up(now) || now->state < control->before.state ||
	       !port_is_up(&control->before);
}

static bool shows_setting(const struct port_control *control, const struct port *now)
{
	struct port_setting setting = control->setting;

	if (setting.physical_state == PHYSICAL_DISABLED)
		return now->physical_state == PHYSICAL_DISABLED;
	if (setting.speeds && setting.speeds != control->before.enabled.speeds)
		return now->enabled.speeds == setting.speeds;
	if (control->before.physical_state == PHYSICAL_DISABLED)
		return now->physical_state != PHYSICAL_DISABLED;
	return port_is_up(&control->before) && shows_drop(control, now);
}

/* Each try starts from a fresh read, so none undoes what the subnet manager did in between. */
bool port_control_set(struct port_control *control, struct port_setting setting, GError **error)
{
	control->setting = setting;
	if (!is_same_node(control))
		return out_of_reach(control, error);
	if (!set_fdr10(control, error))
		return false;
	for (unsigned sent = 0;; sent++) {
		struct port now;

		if (!read_port(control, &now)) {
			control->has_dropped = true;
			return sent || out_of_reach(control, error);
		}
		if (sent && shows_setting(control, &now))
			return true;
		if (sent > control->options.limits.retries)
			return fail(error,
				    "the port answers queries but ignores the change; if the "
				    "fabric uses an M_Key, pass -y or --keys");

		uint32_t modifier = encode_port_info(control->payload, now.number,
						     end_port(control), control->m_key, setting);
		enum outcome outcome = ask(control, IB_ATTR_PORT_INFO, modifier, true);

		if (outcome == OUTCOME_REFUSED)
			return fail(error, "the port refused the change%s",
				    is_unicast_lid(end_port(control)->lid)
					    ? ""
					    : "; it may need a LID from the subnet manager first");
		if (outcome == OUTCOME_ANSWERED) {
			decode_port_info(control->payload, &now, end_port(control));
			control->has_dropped = shows_drop(control, &now);
			return true;
		}
	}
}

static bool pause_until(struct port_control *control, int64_t until_us)
{
	const struct collect_options *options = control->callers_options;
	struct transport *transport = control->collector.transport;
	struct arrival late_reply;

	for (int64_t left_us; (left_us = until_us - transport->now_us(transport)) > 0;)
		if (transport->receive(transport, &late_reply, left_us) < 0)
			return false;
	return !control->collector.status &&
	       (!options->progress ||
		options->progress(options->context, control->collector.fabric));
}

bool port_control_await(struct port_control *control, int64_t patience_us, struct port *port)
{
	struct transport *transport = control->collector.transport;
	int64_t started_us = transport->now_us(transport), end_us = started_us + patience_us;
	bool disabling = control->setting.physical_state == PHYSICAL_DISABLED;

	if (disabling)
		end_us = MIN(end_us, started_us + DROP_US);
	for (;;) {
		bool is_read = read_port(control, port);
		int64_t now_us = transport->now_us(transport);

		control->has_dropped |= !is_read || shows_drop(control, port);
		if (is_read && disabling && port->physical_state == PHYSICAL_DISABLED)
			return true;
		if (is_read && !disabling && port_is_up(port) &&
		    (control->has_dropped || now_us - started_us >= DROP_US)) {
			if (port->state == PORT_ACTIVE)
				return true;
			end_us = MIN(end_us, now_us + ACTIVATION_US);
		}
		if (now_us >= end_us || !pause_until(control, now_us + POLL_US))
			return is_read;
	}
}
