/* What plugins may call. They are other people's code, so every argument is checked. */
#include "plugin/plugins.h"

#include "collect/asking.h"
#include "fabric/names.h"
#include "fabric/planes.h"
#include "fabric/values.h"

#include <string.h>

struct session {
	struct ibvet_scan scan; /* first, so that a plugin's calls lead here */
	const struct ibvet_plugin *plugin;
	const struct fabric *fabric;
	const struct rules *rules;
	/* While it collects: */
	struct fabric *growing;
	struct asker *asker;
	/* While it checks: */
	const struct trend *trend;
	GPtrArray *findings;
	struct margin *margins; /* by port, or NULL */
};

/* What a reply needs, to find its way back. */
struct errand {
	struct session *session;
	struct ibvet_query query;
};

static void (*tell_mistake)(const char *message);

void plugins_tell_mistakes(void (*tell)(const char *message))
{
	tell_mistake = tell;
}

/* Returns `is_right`. `subject` is the name in question, or NULL. */
static bool expect(const struct session *session, bool is_right, const char *mistake,
		   const char *subject)
{
	static GHashTable *told;

	if (is_right)
		return true;
	if (!told)
		told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_add(told, g_strconcat(session->plugin->name, " ", mistake, NULL)) &&
	    tell_mistake) {
		g_autofree char *message = g_strdup_printf("ignoring that the plugin '%s' %s%s%s",
							   session->plugin->name, mistake,
							   subject ? ": " : "", subject ?: "");

		tell_mistake(message);
	}
	return false;
}

static struct session *session_of(struct ibvet_scan *scan)
{
	return (struct session *)scan;
}

static bool has_port(const struct session *session, uint32_t port)
{
	return port < session->fabric->ports->len;
}

static void get_node(struct ibvet_scan *scan, uint32_t index, struct ibvet_node *out, size_t size)
{
	const struct fabric *fabric = session_of(scan)->fabric;
	struct ibvet_node view = { .name = "", .description = "" };

	if (index < fabric->nodes->len) {
		const struct node *node = node_at(fabric, index);

		view = (struct ibvet_node){ node->guid,	     node->name,      node->description,
					    node->firmware,  node->psid,      node->type,
					    node->vendor_id, node->device_id, node->first_port,
					    node->port_count };
	}
	copy_sized(out, size, &view, sizeof(view));
}

static uint32_t plane_after(const struct fabric *fabric, uint32_t port)
{
	uint32_t cursor = plane_of(fabric, port);
	uint32_t next = cursor ? next_plane(fabric, port, &cursor) : NONE;

	return next == NONE ? lead_plane(fabric, port) : next;
}

static void get_port(struct ibvet_scan *scan, uint32_t index, struct ibvet_port *out, size_t size)
{
	const struct fabric *fabric = session_of(scan)->fabric;
	struct ibvet_port view = { .peer = IBVET_NONE, .speed = "" };

	if (has_port(session_of(scan), index)) {
		const struct port *port = port_at(fabric, index),
				  *end = port_at(fabric, end_port_of(fabric, index));

		view = (struct ibvet_port){
			.node = port->node,
			.number = port->number,
			.peer = port->peer,
			.lid = end->lid,
			.capabilities = end->capabilities,
			.capabilities2 = end->capabilities2,
			.lanes = port->rate.lanes,
			.speed = port->rate.speed ? speed_name(port->rate.speed) : "",
			.gbps = rate_gbps(port->rate),
			.is_up = port->number && port_is_up(port),
			.is_internal = port->peer != NONE && link_is_internal(fabric, index),
			.plane = plane_of(fabric, index),
			.plane_count =
				plane_of(fabric, index) ? node_of(fabric, index)->plane_count : 0,
			.next_plane = plane_after(fabric, index),
		};
	}
	copy_sized(out, size, &view, sizeof(view));
}

static void hand_back(void *context, enum outcome outcome, const uint8_t *mad)
{
	static const enum ibvet_outcome outcomes[] = { [OUTCOME_ANSWERED] = IBVET_ANSWERED,
						       [OUTCOME_REFUSED] = IBVET_REFUSED,
						       [OUTCOME_UNANSWERED] = IBVET_UNANSWERED };
	struct errand *errand = context;

	errand->query.on_reply(&errand->session->scan, &errand->query, outcomes[outcome], mad);
}

static bool may_ask(const struct session *session, const struct ibvet_query *query)
{
	return expect(session, session->asker, "asks outside collect and its replies", NULL) &&
	       expect(session, query->size >= offsetof(struct ibvet_query, tag),
		      "asks without setting the query's .size", NULL) &&
	       expect(session, query->on_reply, "asks without setting .on_reply", NULL) &&
	       expect(session, has_port(session, query->port), "asks a port that does not exist",
		      NULL);
}

static void ask(struct ibvet_scan *scan, const struct ibvet_query *own)
{
	struct errand errand = { .session = session_of(scan) };
	struct ibvet_query *query = &errand.query;

	copy_sized(query, sizeof(*query), own, own->size);
	if (!may_ask(errand.session, query))
		return;

	struct asker_request request = { .port = query->port,
					 .management_class = query->management_class,
					 .attribute = query->attribute,
					 .variant = query->variant,
					 .modifier = query->modifier,
					 .data_offset = query->data_offset,
					 .data_size = query->data ? query->data_size : 0,
					 .data = query->data,
					 .answer = hand_back,
					 .context = &errand,
					 .context_size = sizeof(errand) };

	query->data = NULL;
	query->data_size = 0;
	asker_ask(errand.session->asker, &request);
}

static bool may_set(const struct session *session, uint32_t port, const char *name)
{
	return expect(session, session->growing, "sets a value in check", name) &&
	       expect(session, has_port(session, port),
		      "sets a value on a port that does not exist", name) &&
	       expect(session, is_plain_word(name),
		      "names a value with other than small letters, digits and '_'", name);
}

static void set_value(struct ibvet_scan *scan, uint32_t port, const char *name, struct value value)
{
	if (!may_set(session_of(scan), port, name))
		return;
	value.name = g_intern_string(name);
	fabric_set_value(session_of(scan)->growing, port, value);
}

static void set_text(struct ibvet_scan *scan, uint32_t port, const char *name, const char *bytes,
		     size_t length)
{
	struct fabric *fabric = session_of(scan)->growing;
	const char *text = bytes && may_set(session_of(scan), port, name)
				   ? fabric_intern(fabric, bytes, length)
				   : "";

	if (!*text)
		return;
	if (g_str_equal(name, IBVET_VALUE_FIRMWARE)) {
		node_of(fabric, port)->firmware = text;
		fabric->topics |= 1U << TOPIC_FIRMWARE;
	} else if (g_str_equal(name, IBVET_VALUE_PSID)) {
		node_of(fabric, port)->psid = text;
	} else {
		set_value(scan, port, name, (struct value){ .type = CELL_TEXT, .text = text });
		fabric->topics |= g_str_equal(name, IBVET_VALUE_PHY_SOURCE) << TOPIC_PHY;
	}
}

static void set_integer(struct ibvet_scan *scan, uint32_t port, const char *name, int64_t integer)
{
	set_value(scan, port, name, (struct value){ .type = CELL_INTEGER, .integer = integer });
}

/* JSON and SQL have no infinity. */
static void set_real(struct ibvet_scan *scan, uint32_t port, const char *name, double real)
{
	if (isfinite(real))
		set_value(scan, port, name, (struct value){ .type = CELL_REAL, .real = real });
}

static const char *get_text(struct ibvet_scan *scan, uint32_t port, const char *name)
{
	const struct session *session = session_of(scan);

	if (!has_port(session, port) || !name)
		return NULL;
	if (g_str_equal(name, IBVET_VALUE_FIRMWARE))
		return node_of(session->fabric, port)->firmware;
	if (g_str_equal(name, IBVET_VALUE_PSID))
		return node_of(session->fabric, port)->psid;
	return find_text_value(session->fabric, port, name);
}

static double get_number(struct ibvet_scan *scan, uint32_t port, const char *name)
{
	const struct session *session = session_of(scan);

	return has_port(session, port) && name
		       ? value_number(find_value(session->fabric, port, name))
		       : NAN;
}

static double get_earlier_number(struct ibvet_scan *scan, uint32_t port, const char *name,
				 double *seconds)
{
	const struct session *session = session_of(scan);
	const struct fabric *earlier = session->trend ? trend_baseline(session->trend) : NULL;

	if (seconds)
		*seconds = earlier ? (double)(session->fabric->time_us -
					      trend_values_us(session->trend)) /
					     G_USEC_PER_SEC
				   : 0;
	if (!earlier || !has_port(session, port) || !name)
		return NAN;
	return value_number(find_value(earlier, trend_baseline_port(session->trend, port), name));
}

static double get_setting(struct ibvet_scan *scan, const char *section, const char *key)
{
	return section && key ? rules_setting(session_of(scan)->rules, section, key) : NAN;
}

static char *printable(const char *text)
{
	return text ? printable_text(text, strlen(text)) : NULL;
}

static void add_evidence(struct finding *finding, const struct ibvet_evidence *evidence)
{
	g_autofree char *text = printable(evidence->text);

	if (!is_plain_word(evidence->key) || finding_find_evidence(finding, evidence->key))
		return;
	if (text)
		finding_add_text(finding, g_intern_string(evidence->key), text);
	else if (isfinite(evidence->number))
		finding_add_number(finding, g_intern_string(evidence->key), evidence->number);
}

static bool owns_check(const struct ibvet_plugin *plugin, const char *name)
{
	for (const struct ibvet_check *const *check = plugin->checks; check && *check; check++)
		if (!g_strcmp0((*check)->name, name))
			return true;
	return false;
}

static bool may_report(const struct session *session, const struct ibvet_finding *finding)
{
	return expect(session, session->findings, "reports outside check", finding->check) &&
	       expect(session, finding->size >= offsetof(struct ibvet_finding, severity),
		      "reports without setting the finding's .size", NULL) &&
	       expect(session, owns_check(session->plugin, finding->check),
		      "reports under a check that is not its own", finding->check);
}

static void report(struct ibvet_scan *scan, const struct ibvet_finding *own)
{
	const struct session *session = session_of(scan);
	struct ibvet_finding told;

	copy_sized(&told, sizeof(told), own, own->size);
	if (!may_report(session, &told))
		return;

	const struct check *check = catalog_find(told.check);
	g_autofree char *message = printable(told.message), *action = printable(told.action);
	g_autofree char *plural = printable(told.plural);
	struct finding *finding =
		finding_add_for(session->findings, check, MIN(told.severity, SEVERITY_ERROR),
				message ?: check->title);

	if (action)
		finding_set_action(finding, "%s", action);
	if (plural)
		finding_set_plural(finding, "%s", plural);
	finding->weight = isfinite(told.weight) ? told.weight : 0;
	if (has_port(session, told.port) && check->traits & CHECK_BLAMES_CABLE)
		finding_add_link(finding, session->fabric, told.port);
	else if (has_port(session, told.port))
		finding_add_end(
			finding,
			port_at(session->fabric, told.port)->number
				? told.port
				: node_main_port(session->fabric,
						 port_at(session->fabric, told.port)->node));
	for (uint32_t i = 0; told.evidence && i < told.evidence_count; i++)
		add_evidence(finding, &told.evidence[i]);
}

static void report_margin(struct ibvet_scan *scan, uint32_t port, const char *measure,
			  double percent, const char *message)
{
	const struct session *session = session_of(scan);

	if (!expect(session, session->findings, "gives a margin outside check", measure) ||
	    !session->margins || !has_port(session, port) || !is_plain_word(measure) ||
	    !isfinite(percent))
		return;

	struct margin *least = &session->margins[port];

	if (least->measure && least->percent <= percent)
		return;
	g_free(least->message);
	*least = (struct margin){ g_intern_string(measure), percent, printable(message) };
}

static const struct ibvet_api api = {
	.size = sizeof(api),
	.get_node = get_node,
	.get_port = get_port,
	.ask = ask,
	.set_text = set_text,
	.set_integer = set_integer,
	.set_real = set_real,
	.get_text = get_text,
	.get_number = get_number,
	.get_earlier_number = get_earlier_number,
	.get_setting = get_setting,
	.report = report,
	.report_margin = report_margin,
};

static struct session session_for(const struct ibvet_plugin *plugin, const struct fabric *fabric,
				  const struct rules *rules, bool wants_phy)
{
	return (struct session){ .scan = { .size = sizeof(struct ibvet_scan),
					   .api = &api,
					   .node_count = fabric->nodes->len,
					   .port_count = fabric->ports->len,
					   .wants_phy = wants_phy },
				 .plugin = plugin,
				 .fabric = fabric,
				 .rules = rules };
}

static const struct ibvet_plugin *plugin_at(guint index)
{
	return &((struct plugin *)plugins_loaded()->pdata[index])->known;
}

bool plugins_collect(struct transport *transport, const struct collect_options *options,
		     const struct plugin_scan *scan, struct fabric *fabric, GError **error)
{
	guint count = plugins_loaded()->len;
	g_autofree struct session *sessions = g_new0(struct session, count + 1);
	struct asker *asker = asker_new(transport, options, fabric, scan->selected);

	for (guint i = 0; i < count; i++) {
		sessions[i] = session_for(plugin_at(i), fabric, scan->rules, scan->wants_phy);
		sessions[i].scan.wants_devices = scan->wants_phy || scan->selected;
		sessions[i].growing = fabric;
		sessions[i].asker = asker;
		if (plugin_at(i)->collect)
			plugin_at(i)->collect(&sessions[i].scan);
	}

	bool done = asker_finish(asker, error);

	for (guint i = 0; i < count; i++) {
		sessions[i].asker = NULL;
		if (plugin_at(i)->collected)
			plugin_at(i)->collected(&sessions[i].scan);
	}
	return done;
}

static void run_checks(const struct run *run, GPtrArray *findings, struct margin *margins)
{
	for (guint i = 0; i < plugins_loaded()->len; i++) {
		struct session session = session_for(plugin_at(i), run->fabric, run->rules,
						     run->fabric->topics & 1U << TOPIC_PHY);

		session.trend = run->trend;
		session.findings = findings;
		session.margins = margins;
		if (plugin_at(i)->check)
			plugin_at(i)->check(&session.scan);
	}
}

void plugins_check(const struct run *run, GPtrArray *findings)
{
	run_checks(run, findings, NULL);
}

GArray *plugins_find_margins(const struct run *run)
{
	g_autoptr(GPtrArray) findings = findings_new();
	GArray *margins = margins_new(run->fabric);

	run_checks(run, findings, (struct margin *)margins->data);
	return margins;
}
