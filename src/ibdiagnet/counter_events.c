/* The events of the Port Counters stage. */
#include "ibdiagnet/events.h"

#include <inttypes.h>

static void add(struct dump *dump, enum stage_step step, enum severity severity, uint32_t port,
		const char *name, const char *text)
{
	const struct fabric *fabric = dump->fabric;
	const char *subject = dump_printf(dump, "%s", dump_port_name(dump, port).text);

	/* Parsers tell a standing count from a rise by this opening. */
	if (step == STEP_COUNTER_VALUES || step == STEP_COUNTER_OVERFLOWS)
		subject = dump_printf(dump, "lid=0x%04x dev=%u %s", lid_of(fabric, port),
				      node_of(fabric, port)->device_id, subject);
	dump_add_event(dump, step,
		       (struct event){ severity, ABOUT_PORT, port, name, text, subject });
}

void events_add_uncleared(struct dump *dump)
{
	for_each_port(dump->fabric, index) {
		const struct port *port = port_at(dump->fabric, index);
		enum reading reading = counters_of(dump->fabric, index)->reading;

		if (dump->in_scope[index] && port->number && port_is_up(port) &&
		    reading != READING_OK)
			add(dump, STEP_COUNTERS_CLEAR, SEVERITY_ERROR, index, "PM_NOT_CLEARED",
			    dump_printf(dump, "Counters were not cleared (%s)",
					reading_name(reading)));
	}
}

/* Returns whether an error count stands that no threshold covers. */
static bool judge_counts(struct dump *dump, const struct rules *rules, uint32_t port)
{
	const struct counters *counters = counters_of(dump->fabric, port);
	bool unjudged = false;

	for_each_counter(counter, JUDGED_COUNTER_COUNT) {
		const char *name = counter_infos[counter].ibdiagnet_name;
		uint64_t count = counters->value[counter];
		double limit = rules->threshold[counter];

		if (limit == LIMIT_OFF)
			unjudged |= count && counter < ERROR_COUNTER_COUNT;
		else if (counters->saturated & COUNTER_BIT(counter))
			add(dump, STEP_COUNTER_OVERFLOWS, SEVERITY_ERROR, port,
			    "PM_COUNTER_OVERFLOW",
			    dump_printf(dump, "%s : %" PRIu64 " (overflow)", name, count));
		else if ((double)count >= limit)
			add(dump, STEP_COUNTER_VALUES, SEVERITY_ERROR, port,
			    "PM_COUNTER_EXCEEDS_THRESHOLD",
			    dump_printf(dump, "%s : %" PRIu64 " (threshold=%.0f)", name, count,
					limit));
	}
	return unjudged;
}

static void judge_rises(struct dump *dump, const struct rules *rules, uint32_t port)
{
	const struct rise *rise = trend_rise(dump->trend, port);

	for_each_counter(counter, JUDGED_COUNTER_COUNT) {
		double limit = rules->threshold[counter];

		if (limit == LIMIT_OFF && counter < ERROR_COUNTER_COUNT)
			limit = 1;
		if ((double)rise->value[counter] >= limit)
			add(dump, STEP_COUNTER_RISES, SEVERITY_ERROR, port, "PM_COUNTER_INCREASED",
			    dump_printf(dump,
					"\"%s\" increased during the run (difference value=%" PRIu64
					",difference allowed threshold=%.0f)",
					counter_infos[counter].ibdiagnet_name, rise->value[counter],
					limit));
	}
	if (rise->was_reset)
		add(dump, STEP_COUNTER_FALLS, SEVERITY_WARNING, port, "PM_NEGATIVE_DELTA_COUNTERS",
		    "Counters fell during the run: the device restarted, or someone cleared them");
	if (counters_of(dump->fabric, port)->reading != READING_OK &&
	    counters_of(trend_baseline(dump->trend), port)->reading == READING_OK)
		add(dump, STEP_COUNTERS_REREAD, SEVERITY_WARNING, port, "PORT_NO_RESPONSE",
		    "No response for MAD PortCounters");
}

void events_add_counts(struct dump *dump, const struct rules *rules)
{
	unsigned unjudged = 0;

	for_each_port(dump->fabric, port) {
		unjudged += judge_counts(dump, rules, port);
		if (dump->trend)
			judge_rises(dump, rules, port);
	}
	if (unjudged)
		dump_add_event(
			dump, STEP_COUNTER_VALUES,
			(struct event){ .port = NONE,
					.text = dump_printf(dump,
							    "Standing error counts on %u port%s "
							    "were not judged; -P all=1 lists them",
							    unjudged, plural_s(unjudged)) });
}
