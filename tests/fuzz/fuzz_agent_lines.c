/* The lines between controller and agents, in both directions. */
#include "fuzzing.h"

#include "agent/address.h"
#include "host/host.h"
#include "import/rules_file.h"
#include "traffic/protocol.h"

static void judge_host(json_object *object)
{
	g_autoptr(HostFacts) host = host_from_json(object);
	g_autoptr(Rules) rules = rules_new();
	g_autoptr(GPtrArray) findings = findings_new();
	g_autofree uint32_t *ends = g_new0(uint32_t, host->ports->len + 1);

	rules_parse(rules, shipped_rules("default"), NULL);
	host_check(host, rules, ends, 0, findings);
	json_object_put(host_to_json(host));
}

static void take_message(json_object *message)
{
	json_object *host = get_child(message, "host", json_type_object);
	struct traffic traffic;
	struct qp_address address = { 0 };

	if (host)
		judge_host(host);
	if (message_get_traffic(message, &traffic))
		g_assert(traffic.bytes <= MAX_MESSAGE_BYTES &&
			 traffic.queue_pairs <= MAX_QUEUE_PAIRS);
	if (address_from_text(get_text(message, "peer"), &address))
		g_free(address_to_text(&address));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	g_autoptr(GString) pending = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		struct frame frame;
		g_autoptr(json_object) message =
			frame_parse(*line, &frame) ? frame_assemble(pending, &frame) : NULL;

		if (message)
			take_message(message);
	}
	return 0;
}
