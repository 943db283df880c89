#include "port/print.h"

#include "base/wrap.h"
#include "fabric/names.h"
#include "report/report.h"

static void print_sentence(const char *lead, const char *sentence)
{
	g_autoptr(GString) text = g_string_new(lead);

	append_wrapped(text, sentence, text->len, text->len, terminal_style(stdout).width);
	fputs(text->str, stdout);
}

void print_port_plan(const struct port_plan *plan)
{
	static const char *const verbs[] = { "Disable", "Enable", "Reset", "Set the speed of" };
	const struct fabric *fabric = plan->fabric;
	uint32_t peer = peer_of(fabric, plan->port);
	g_autofree char *before = port_state_text(plan, &plan->before);

	printf("%s %s%s%s\n", verbs[plan->action], port_label(fabric, plan->port).text,
	       peer == NONE ? "" : ", which leads to ",
	       peer == NONE ? "" : port_label(fabric, peer).text);
	if (plan->is_other_end)
		print_sentence("  ", plan->action == ACTION_ENABLE
					     ? "That is the end of the link that was disabled."
					     : "That is the other end of the link that you named: "
					       "it stays in reach of the fabric.");
	printf("  Now: %s\n", before);
	if (plan->setting.speeds)
		printf("  To enable: %s\n",
		       speeds_label((struct rate_set){ .speeds = plan->setting.speeds }).text);
	for (guint i = 0; i < plan->costs->len; i++)
		print_sentence("  - ", plan->costs->pdata[i]);
	for (guint i = 0; i < plan->objections->len; i++)
		print_sentence("  ! ", plan->objections->pdata[i]);
	fflush(stdout);
}

void print_port_outcome(const struct port_plan *plan, const struct port_outcome *outcome,
			bool used_keys)
{
	if (outcome->result->sentence)
		print_sentence("", outcome->result->sentence);
	if (outcome->after)
		printf("  Now: %s\n", outcome->after);
	if (outcome->was_tried && plan->undo)
		printf("To undo it%s: %s\n", used_keys ? ", with your key option" : "", plan->undo);
	fflush(stdout);
}

static void add_list(json_object *object, const char *key, const GPtrArray *texts)
{
	json_object *list = json_object_new_array();

	for (guint i = 0; texts && i < texts->len; i++)
		json_object_array_add(list, json_object_new_string(texts->pdata[i]));
	json_object_object_add(object, key, list);
}

static json_object *end_json(const struct fabric *fabric, uint32_t port)
{
	if (port == NONE)
		return NULL;

	json_object *end = json_object_new_object();

	set_text(end, "guid", guid_label(node_of(fabric, port)->guid).text);
	set_text(end, "name", node_of(fabric, port)->name);
	json_object_object_add(end, "port", json_object_new_int(port_at(fabric, port)->number));
	return end;
}

void print_port_json(const struct port_plan *plan, const struct port_outcome *outcome)
{
	const struct impact impact = plan->impact ? *plan->impact : (struct impact){ 0 };
	g_autofree char *before = port_state_text(plan, &plan->before);
	json_object *root = json_new_head();

	set_text(root, "action", port_action_name(plan->action));
	json_object_object_add(root, "port", end_json(plan->fabric, plan->port));
	json_object_object_add(root, "peer",
			       end_json(plan->fabric, peer_of(plan->fabric, plan->port)));
	add_list(root, "hosts_cut_off", impact.hosts_cut);
	add_list(root, "hosts_losing_a_rail", impact.hosts_losing_a_rail);
	json_object_object_add(root, "switches_cut_off",
			       json_object_new_int64(impact.switches_cut));
	json_object_object_add(root, "master_cut_off", json_object_new_boolean(impact.cuts_master));
	add_list(root, "costs", plan->costs);
	add_list(root, "objections", plan->objections);
	set_text(root, "before", before);
	set_text(root, "after", outcome->after);
	set_text(root, "result", outcome->result->name);
	set_text(root, "undo", outcome->was_tried ? plan->undo : NULL);
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
							  JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
