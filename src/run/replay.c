#include "run/replay.h"

#include "capture/replay.h"
#include "run/wire.h"

#include <infiniband/mad.h>
#include <string.h>

enum {
	CLASS_NVIDIA = 0x0a,
	GENERAL_INFO = 0x0017,
	SMP_GENERAL_INFO = 0xff17,
	ACCESS_REGISTER = 0x0051,
};

/* A part of a scan is replayed if the capture has any of its attributes. */
static const struct {
	unsigned parts;
	uint8_t management_class;
	uint16_t attribute;
} signs[] = {
	{ SCAN_COUNTERS, IB_PERFORMANCE_CLASS, CLASS_PORT_INFO },
	{ SCAN_PARTITIONS, IB_SMI_DIRECT_CLASS, IB_ATTR_PKEY_TBL },
	{ SCAN_TABLES, IB_SMI_DIRECT_CLASS, IB_ATTR_LINEARFORWTBL },
	{ SCAN_PLUGINS, CLASS_NVIDIA, GENERAL_INFO },
	{ SCAN_PLUGINS, IB_SMI_DIRECT_CLASS, SMP_GENERAL_INFO },
	{ SCAN_PLUGINS | SCAN_PHY, CLASS_NVIDIA, ACCESS_REGISTER },
	{ SCAN_PLUGINS | SCAN_PHY, IB_PERFORMANCE_CLASS, IB_GSI_PORT_EXT_SPEEDS_COUNTERS },
};

static unsigned parts_in(const struct answers *answers)
{
	/* Where no port claims a subnet manager, there was nobody to ask. */
	unsigned parts = SCAN_CABLE_TEST | SCAN_QUIETLY | SCAN_MANAGERS;

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (answers_cover(answers, signs[i].management_class, signs[i].attribute))
			parts |= signs[i].parts;
	return parts;
}

static bool has_unasked_manager(const struct fabric *fabric)
{
	for_each_port(fabric, port)
		if (port_at(fabric, port)->capabilities & CAPABILITY_IS_SM)
			return !fabric->managers->len;
	return false;
}

static void date(struct fabric *fabric, const struct capture_facts *facts)
{
	fabric->time_us = facts->resumed_us / 1000 * 1000;
	fabric->duration_us = facts->end_us - facts->resumed_us;
	for (guint i = 0; i < fabric->counters->len; i++)
		g_array_index(fabric->counters, struct counters, i).time_us = fabric->time_us;
}

static struct fabric *replay_scan(struct wire *wire, const struct answers *answers, GError **error)
{
	struct fabric *fabric = wire_scan(wire, parts_in(answers), error);

	if (fabric)
		date(fabric, answers_facts(answers));
	return fabric;
}

static bool replay_counters(struct wire *wire, const struct answers *answers, struct fabric *fabric,
			    GError **error)
{
	g_autofree bool *everything = g_new(bool, fabric->ports->len + 1);

	memset(everything, true, fabric->ports->len);
	if (!wire_read_counters(wire, fabric, everything, 0, error))
		return false;
	date(fabric, answers_facts(answers));
	return true;
}

/* A soak or a watch scans again, and ibdiagnet or a probe reads the counters again. */
static struct fabric *replay_to_end(struct wire *wire, struct answers *answers,
				    struct fabric **baseline, GError **error)
{
	g_autoptr(Fabric) first = replay_scan(wire, answers, error);
	g_autoptr(Fabric) last = NULL;

	if (!first)
		return NULL;
	if (answers_skip_to_last_scan(answers)) {
		if (!(last = replay_scan(wire, answers, error)))
			return NULL;
	} else if (answers_skip_to_last_counts(answers)) {
		last = first;
		first = fabric_copy_sample(last);
		first->time_us = last->time_us;
		if (!replay_counters(wire, answers, last, error))
			return NULL;
	} else {
		return g_steal_pointer(&first);
	}
	*baseline = g_steal_pointer(&first);
	return g_steal_pointer(&last);
}

struct fabric *replay_capture(const struct settings *settings, const char *path,
			      struct fabric **baseline, GError **error)
{
	g_autoptr(Answers) answers = answers_load(path, error);
	bool lacks_topology = false;
	struct settings own = *settings;

	*baseline = NULL;
	if (!answers)
		return NULL;
	own.wire.uses_ibnetdisc = false;

	g_autoptr(Wire) wire = wire_over(&own, replay_open(answers, path, &lacks_topology), error);
	struct fabric *fabric = wire ? replay_to_end(wire, answers, baseline, error) : NULL;
	const struct capture_facts *facts = answers_facts(answers);

	if (!fabric)
		return NULL;
	fabric->source = fabric_intern(fabric, path, strlen(path));
	if (has_unasked_manager(fabric))
		fabric->topics &= ~TOPIC_BIT(TOPIC_SUBNET_MANAGERS);
	if (lacks_topology || facts->breaks_off) {
		g_autofree char *text = g_strconcat(
			path,
			facts->breaks_off ? " breaks off" : " holds only a part of the fabric",
			NULL);

		fabric->shortfall = fabric_intern(fabric, text, strlen(text));
		fabric->cut_short = true;
	}
	return fabric;
}
