#include "ibdiagnet/phy.h"

#include "fabric/values.h"

#include <string.h>

double dump_number(const struct dump *dump, uint32_t port, const char *name)
{
	return value_number(find_value(dump->fabric, port, name));
}

bool dump_has_value(const struct dump *dump, const char *name)
{
	for_each_port(dump->fabric, port)
		if (dump->in_scope[port] && find_value(dump->fabric, port, name))
			return true;
	return false;
}

void place_phy_event(const struct finding *finding, struct event *event, enum stage_step *step)
{
	/* ibdiagnet calls a rate above its limit an error, however old the average is. */
	static const struct {
		const char *check, *evidence;
		enum stage_step step;
		enum event_scope scope;
		enum severity at_least;
	} places[] = {
		{ "phy.ber", "symbol_ber", STEP_SYMBOL_BER, ABOUT_PORT, SEVERITY_ERROR },
		{ "phy.ber", "effective_ber", STEP_EFFECTIVE_BER, ABOUT_PORT, SEVERITY_ERROR },
		{ "phy.ber", NULL, STEP_RAW_BER, ABOUT_PORT, SEVERITY_INFO },
		{ "phy.fec", NULL, STEP_EFFECTIVE_BER, ABOUT_PORT, SEVERITY_INFO },
		{ "phy.fec_margin", NULL, STEP_EFFECTIVE_BER, ABOUT_PORT, SEVERITY_INFO },
		{ "phy.temperature", "chip_temperature_c", STEP_TEMPERATURE, ABOUT_NODE,
		  SEVERITY_INFO },
		{ "phy.temperature", NULL, STEP_CABLES, ABOUT_PORT, SEVERITY_INFO },
		{ "phy.module_unread", NULL, STEP_CABLES, ABOUT_PORT, SEVERITY_INFO },
		{ "phy.optical_power", NULL, STEP_CABLES, ABOUT_PORT, SEVERITY_INFO },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		if (strcmp(finding->check->name, places[i].check) != 0 ||
		    (places[i].evidence && !finding_find_evidence(finding, places[i].evidence)))
			continue;
		*step = places[i].step;
		event->scope = places[i].scope;
		event->severity = MAX(event->severity, places[i].at_least);
		return;
	}
}

static bool is_cabled(const struct dump *dump, uint32_t port)
{
	return dump->in_scope[port] && peer_of(dump->fabric, port) != NONE &&
	       !link_is_internal(dump->fabric, port);
}

static void add_unread(struct dump *dump, enum stage_step step, const char *name, const char *what)
{
	unsigned unread = 0;

	for_each_port(dump->fabric, port)
		unread += is_cabled(dump, port) && !find_value(dump->fabric, port, name);
	if (unread)
		dump_add_event(dump, step,
			       (struct event){ .port = NONE,
					       .text = dump_printf(
						       dump, "Not checked: %u port%s gave no %s",
						       unread, plural_s(unread), what) });
}

void events_add_unread(struct dump *dump)
{
	add_unread(dump, STEP_EFFECTIVE_BER, "effective_ber", "bit error rate");
	add_unread(dump, STEP_CABLES, "module_type", "cable data");
}

void events_add_unreset(struct dump *dump, const char *const *failures)
{
	for_each_port(dump->fabric, port)
		if (failures[port])
			dump_add_event(
				dump, STEP_PHY_RESET,
				(struct event){
					SEVERITY_WARNING, ABOUT_PORT, port, "PHY_NOT_RESET",
					dump_printf(dump, "Phy counters were not reset (%s)",
						    failures[port]),
					dump_printf(dump, "%s", dump_port_name(dump, port).text) });
}

void events_add_ber_test(struct dump *dump, double reciprocal)
{
	for_each_port(dump->fabric, port) {
		const struct rise *rise = trend_rise(dump->trend, port);
		double bits = rate_gbps(port_at(dump->fabric, port)->rate) * 1e9 * rise->seconds;

		if (!is_cabled(dump, port) || !(bits > 0))
			continue;

		double rate = (double)rise->value[COUNTER_SYMBOL_ERRORS] / bits;
		struct event event = { .scope = ABOUT_PORT, .port = port };

		if (reciprocal == 0) {
			event.text = dump_printf(dump, "BER value=%.1e", rate);
		} else if (rate * reciprocal > 1) {
			event.severity = SEVERITY_ERROR;
			event.name = "BER_EXCEEDS_THRESHOLD";
			event.text = dump_printf(
				dump, "BER exceeds threshold (BER value=%.1e, threshold=%.1e)",
				rate, 1 / reciprocal);
		} else {
			continue;
		}
		event.subject = dump_printf(dump, "%s", dump_port_name(dump, port).text);
		dump_add_event(dump, STEP_BER_TEST, event);
	}
}
