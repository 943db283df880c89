/* Each port's rate, error counters and firmware. */
#include "host/parts.h"

#include <fnmatch.h>
#include <string.h>

/* With fewer ports that agree, the odd one may as well be on another fabric. */
enum {
	ENOUGH_PEERS = 3
};

static void report_rate(const struct host_input *input, const struct host_port *port,
			struct rate expected, enum severity severity, const char *source)
{
	bool is_narrow = port->rate.lanes < expected.lanes;
	struct label actual = is_narrow ? width_label(port->rate) : speed_label(port->rate);
	struct label wanted = is_narrow ? width_label(expected) : speed_label(expected);
	g_autofree char *rest = g_strdup_printf("at %s; %s %s", actual.text, source, wanted.text);
	g_autofree char *plural = g_strconcat("run ", rest, NULL);
	struct finding *finding =
		host_finding(input, port, is_narrow ? CHECK_LINK_WIDTH : CHECK_LINK_SPEED, severity,
			     plural, "runs %s", rest);

	finding_add_text(finding, "actual", actual.text);
	finding_add_text(finding, "expected", wanted.text);
}

static bool are_alike(const struct host_port *a, const struct host_port *b)
{
	return a->board && !g_strcmp0(a->board, b->board) && a->sm_lid == b->sm_lid &&
	       a->subnet_prefix == b->subnet_prefix;
}

static bool fits(const char *pattern, const struct host_facts *host, const struct host_port *port)
{
	g_autofree char *name = g_strconcat(host->name, "/", port->device, NULL);
	g_autofree char *description = g_strconcat(host->name, " ", port->device, NULL);
	const char *aliases[] = { host->name, name, description, NULL };

	for (const char **alias = aliases; *alias; alias++)
		if (!fnmatch(pattern, *alias, FNM_CASEFOLD | FNM_NOESCAPE))
			return true;
	return false;
}

/* The far end is not known here, so only rules that hold for any peer apply. */
static struct rate spec_for(const struct host_input *input, const struct host_port *port)
{
	struct rate spec = { 0 };

	for (guint i = 0; i < input->rules->rates->len; i++) {
		const struct rate_rule *rule =
			&g_array_index(input->rules->rates, struct rate_rule, i);

		if ((g_str_equal(rule->peer, "*") && fits(rule->node, input->host, port)) ||
		    (g_str_equal(rule->node, "*") && fits(rule->peer, input->host, port)))
			spec = (struct rate){ .lanes = rule->rate.lanes ?: spec.lanes,
					      .speed = rule->rate.speed ?: spec.speed };
	}
	return spec;
}

static void check_rate(const struct host_input *input, const struct host_port *port)
{
	struct rate spec = spec_for(input, port), best = port->rate;
	unsigned faster = 0, others = 0;

	if (port->rate.lanes < spec.lanes || port->rate.speed < spec.speed) {
		report_rate(input, port, spec, SEVERITY_ERROR, "the spec is");
		return;
	}
	/* A port above its spec can still be slower than it should be. */
	if (spec.lanes == port->rate.lanes && spec.speed == port->rate.speed)
		return;
	for_each_host_port(input->host, other) {
		if (other->kind != port->kind || !rate_gbps(other->rate) || !are_alike(port, other))
			continue;
		if (rate_gbps(other->rate) > rate_gbps(best))
			best = other->rate;
		if (rate_gbps(other->rate) > rate_gbps(port->rate))
			faster++;
		else
			others++;
	}
	if (faster && faster >= ENOUGH_PEERS * others)
		report_rate(input, port, best,
			    best.speed == port->rate.speed ? SEVERITY_WARNING : SEVERITY_INFO,
			    "the host's other ports run at");
	else if (port->rate.lanes == 1 && port->rate.speed < SPEED_HDR && !spec.lanes)
		report_rate(input, port, (struct rate){ .lanes = 4 }, SEVERITY_WARNING,
			    "such links are made for");
}

static void check_counter(const struct host_input *input, const struct host_port *port,
			  enum counter counter)
{
	const struct rules *rules = input->rules;
	const struct counter_info *info = &counter_infos[counter];
	uint64_t count = port->counters.value[counter];
	bool is_stuck = port->counters.saturated & COUNTER_BIT(counter);
	double limit = rules->standing[counter];
	/* Packets that were under way when the link dropped are discarded. */
	bool is_explained = info->cause == CAUSE_DISCARD && rules->reboot_drops_per_hour > 0 &&
			    port->counters.value[COUNTER_LINK_DOWNED];

	if (!count || limit == LIMIT_OFF || (!is_stuck && ((double)count < limit || is_explained)))
		return;

	struct finding *finding = host_finding(
		input, port, is_stuck ? CHECK_COUNTER_SATURATED : CHECK_COUNTER_THRESHOLD,
		SEVERITY_WARNING, label_printf("count too many %s", info->name).text, "%s %s %s",
		is_stuck ? "is stuck at" : "counts", count_label(count).text, info->name);

	if (info->cause > CAUSE_LINK_DROP)
		finding_set_action(finding, "the cause is not this cable: run 'ibvet scan'");
	finding_add_text(finding, "counter", info->name);
	finding_add_number(finding, "count", (double)count);
	finding_add_number(finding, "threshold", limit);
	finding->weight = info->cause == CAUSE_CABLE ? (double)count : 0;
}

static void check_counters(const struct host_input *input, const struct host_port *port)
{
	if (port->counters.reading == READING_REFUSED)
		finding_set_action(host_finding(input, port, CHECK_COUNTER_UNSUPPORTED,
						SEVERITY_INFO,
						"show no counters, so theirs are not checked",
						"shows no counters, so they are not checked"),
				   "run 'ibvet scan', which reads them over the fabric");
	for_each_counter(counter, ERROR_COUNTER_COUNT)
		check_counter(input, port, counter);
}

static void check_firmware(const struct host_input *input, const struct host_port *port)
{
	const char *newest = port->firmware;

	for_each_host_port(input->host, other) {
		if (other->kind != HOST_PORT_PHYSICAL || !other->firmware ||
		    g_strcmp0(other->board, port->board) != 0)
			continue;
		if (other < port && share_card(port, other) && is_judged(input, other))
			return; /* the card has been judged */
		if (strverscmp(other->firmware, newest) > 0)
			newest = other->firmware;
	}
	if (newest == port->firmware)
		return;

	struct finding *finding =
		host_finding(input, port, CHECK_FIRMWARE, SEVERITY_WARNING,
			     "run older firmware than others of their kind",
			     "runs firmware %s; others of its kind run %s", port->firmware, newest);

	finding_add_text(finding, "actual", port->firmware);
	finding_add_text(finding, "expected", newest);
	finding_add_text(finding, "psid", port->board);
}

void check_host_links(const struct host_input *input)
{
	for_each_host_port(input->host, port) {
		if (!is_judged(input, port))
			continue;
		if (rate_gbps(port->rate) > 0)
			check_rate(input, port);
		if (port->state > PORT_DOWN)
			check_counters(input, port);
		if (port->kind == HOST_PORT_PHYSICAL && port->firmware && port->board)
			check_firmware(input, port);
	}
}
