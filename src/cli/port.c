/* ibvet port */
#include "base/error.h"
#include "cli/archive.h"
#include "cli/commands.h"
#include "cli/history.h"
#include "cli/port_plan.h"
#include "cli/terminal.h"
#include "cli/wire.h"
#include "collect/port_control.h"
#include "fabric/names.h"
#include "mad/local_port.h"
#include "report/wrap.h"
#include "store/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
	QUIET_US = 2000000,
	TRAINING_S = 90 /* optical links at the newest speeds may take a minute */
};

struct result {
	const char *name; /* the history stores it */
	int status;
	const char *sentence; /* NULL where an error says it */
};

static const struct result planned = { "planned", EXIT_COULD_NOT_RUN, NULL };
static const struct result refused = { "refused", EXIT_COULD_NOT_RUN, NULL };
static const struct result failed = { "failed", EXIT_COULD_NOT_RUN, NULL };
static const struct result needless = { "needless", 0, "Nothing to do." };
static const struct result done = { "done", 0, "Done." };
static const struct result unconfirmed = {
	"unconfirmed", SEVERITY_WARNING, "The change was sent, but the port is out of reach now."
};
static const struct result no_link = { "no_link", SEVERITY_WARNING,
				       "The port took the change, but has no link yet." };
static const struct result inactive = {
	"inactive", SEVERITY_WARNING, "The link is up, but no subnet manager has made it Active."
};
static const struct result slower = { "slower", SEVERITY_WARNING,
				      "The link is back, but slower than it should be." };
static const struct result link_lost = { "link_lost", SEVERITY_ERROR,
					 "The link has not come back." };
static const struct result reverted = {
	"reverted", SEVERITY_ERROR,
	"The port did not keep the change. A subnet manager may have put it back: see OpenSM's "
	"force_link_speed, force_link_speed_ext and fdr10."
};

struct outcome_of_change {
	const struct result *result;
	char *after; /* NULL if the port was not read back */
	bool was_tried;
};

/* "Active, 4x HDR; enables SDR,DDR" */
static char *state_text(const struct port_plan *plan, const struct port *port)
{
	GString *text = g_string_new(NULL);

	if (port_is_up(port))
		g_string_printf(text, "%s, %s", port_state_name(port->state),
				rate_label(port->rate).text);
	else
		g_string_assign(text, physical_state_name(port->physical_state));
	if (plan->action == ACTION_SPEED)
		g_string_append_printf(text, "; enables %s", speeds_label(port->enabled).text);
	return g_string_free(text, false);
}

static void print_sentence(const char *lead, const char *sentence)
{
	g_autoptr(GString) text = g_string_new(lead);

	append_wrapped(text, sentence, text->len, text->len, terminal_style(stdout).width);
	fputs(text->str, stdout);
}

static void print_plan(const struct port_plan *plan)
{
	static const char *const verbs[] = { "Disable", "Enable", "Reset", "Set the speed of" };
	const struct fabric *fabric = plan->fabric;
	uint32_t peer = peer_of(fabric, plan->port);
	g_autofree char *before = state_text(plan, &plan->before);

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

static void print_outcome(const struct options *options, const struct port_plan *plan,
			  const struct outcome_of_change *outcome)
{
	if (outcome->result->sentence)
		print_sentence("", outcome->result->sentence);
	if (outcome->after)
		printf("  Now: %s\n", outcome->after);
	if (outcome->was_tried && plan->undo)
		printf("To undo it%s: %s\n", options->keys ? ", with your M_Key option" : "",
		       plan->undo);
	fflush(stdout);
}

static void add_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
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

	add_text(end, "guid", guid_label(node_of(fabric, port)->guid).text);
	add_text(end, "name", node_of(fabric, port)->name);
	json_object_object_add(end, "port", json_object_new_int(port_at(fabric, port)->number));
	return end;
}

static void print_json(const struct port_plan *plan, const struct outcome_of_change *outcome)
{
	const struct impact impact = plan->impact ? *plan->impact : (struct impact){ 0 };
	g_autofree char *before = state_text(plan, &plan->before);
	json_object *root = json_object_new_object();

	json_object_object_add(root, "format", json_object_new_int(JSON_FORMAT_VERSION));
	add_text(root, "action", port_action_name(plan->action));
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
	add_text(root, "before", before);
	add_text(root, "after", outcome->after);
	add_text(root, "result", outcome->result->name);
	add_text(root, "undo", outcome->was_tried ? plan->undo : NULL);
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
							  JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}

static const struct result *judge_port(const struct port_plan *plan, const struct port *after)
{
	if ((after->physical_state == PHYSICAL_DISABLED) != (plan->action == ACTION_DISABLE) ||
	    (plan->setting.speeds && after->enabled.speeds != plan->setting.speeds))
		return &reverted;
	if (plan->action == ACTION_DISABLE)
		return &done;
	if (!port_is_up(after))
		return port_is_up(&plan->before) ? &link_lost : &no_link;
	if (after->state != PORT_ACTIVE)
		return &inactive;
	return rate_gbps(after->rate) < rate_gbps(plan->rate) ? &slower : &done;
}

static void carry_out(const struct options *options, const struct port_plan *plan,
		      struct port_control *control, struct outcome_of_change *outcome,
		      GError **error)
{
	g_autofree char *path = history_path(options);
	g_autofree char *user = history_user();
	g_autofree char *before = state_text(plan, &plan->before);
	struct action action = { port_action_name(plan->action), user, before, plan->undo,
				 plan->port };
	g_autoptr(Store) store = store_open(path, error);
	int64_t record = store ? store_begin_action(store, plan->fabric, &action, error) : 0;
	double patience_s = options->deadline_s > 0 ? options->deadline_s : TRAINING_S;
	struct port after;

	outcome->result = &failed;
	if (!record) {
		g_prefix_error(error, "nothing was changed, since it could not be recorded: ");
		return;
	}
	outcome->was_tried = !interrupt_count() || fail(error, "nothing was changed: interrupted");
	if (outcome->was_tried && port_control_set(control, plan->setting, error)) {
		bool is_read = port_control_await(control, (int64_t)(patience_s * 1e6), &after);

		progress_end();
		outcome->result = is_read ? judge_port(plan, &after) : &unconfirmed;
		outcome->after = is_read ? state_text(plan, &after) : NULL;
	}
	if (!store_end_action(store, record, outcome->after, outcome->result->name,
			      *error ? NULL : error) &&
	    outcome->result != &failed)
		g_prefix_error(error, "the port was changed, but the result was not recorded: ");
}

static bool keep_waiting(void *context, const struct fabric *fabric)
{
	const int64_t *quiet_until_us = context;

	if (g_get_monotonic_time() >= *quiet_until_us)
		progress_show("waiting for the link; Ctrl-C ends the wait and leaves the change");
	return !interrupt_count();
}

static int change_port(const struct options *options, struct port_plan *plan,
		       struct transport *transport, struct fabric *fabric, GError **error)
{
	int64_t quiet_until_us = g_get_monotonic_time() + QUIET_US;
	struct collect_options way = { .limits = options->limits,
				       .keys = options->keys,
				       .progress = keep_waiting,
				       .context = &quiet_until_us };
	g_autoptr(PortControl) control = port_control_new(transport, &way, fabric, plan->port);
	struct outcome_of_change outcome = { .result = &needless };

	if (!port_control_read(control, &plan->before, error) ||
	    !port_plan_complete(plan, options, error))
		return EXIT_COULD_NOT_RUN;
	if (format_is(options, "text"))
		print_plan(plan);
	if (plan->objections->len && !options->force) {
		outcome.result = &refused;
		fail(error, "nothing was changed; to do it all the same, add %s--force",
		     options->yes ? "" : "--yes ");
	} else if (!plan->is_needless && !options->yes) {
		outcome.result = &planned;
		fail(error, "nothing was changed; to go ahead, add --yes");
	} else if (!plan->is_needless) {
		carry_out(options, plan, control, &outcome, error);
	}
	if (format_is(options, "json"))
		print_json(plan, &outcome);
	else
		print_outcome(options, plan, &outcome);
	g_free(outcome.after);
	return outcome.result->status;
}

static struct fabric *look(const struct options *options, GError **error)
{
	g_autoptr(Wire) wire = wire_open(options, error);
	g_autoptr(Fabric) fabric = wire ? wire_scan(wire, SCAN_MANAGERS, error) : NULL;

	if (fabric && fabric->cut_short) {
		fail(error, "nothing was changed: the scan before it was stopped");
		return NULL;
	}
	return g_steal_pointer(&fabric);
}

static int look_and_change(const struct options *options, struct port_plan *plan, GError **error)
{
	g_autoptr(Fabric) fabric = look(options, error);
	struct transport *transport =
		fabric && port_plan_choose(plan, options, fabric, error)
			? local_port_open(options->device, options->port, error)
			: NULL;

	if (!transport)
		return EXIT_COULD_NOT_RUN;

	int status = change_port(options, plan, transport, fabric, error);

	transport->close(transport);
	return status;
}

int run_port(const struct options *options, GError **error)
{
	g_auto(PortPlan) plan = { 0 };

	if (!port_plan_parse(&plan, options, error))
		return EXIT_COULD_NOT_RUN;
	if (!options->yes)
		return look_and_change(options, &plan, error);

	/* One at a time, or two could each take the link that the other counts on. */
	g_autofree char *path = g_build_filename(options->folder, ".port-lock", NULL);
	int lock = g_mkdir_with_parents(options->folder, 0777)
			   ? -1
			   : open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);

	if (lock < 0) {
		fail(error, "nothing was changed, since it could not be recorded: %s: %s",
		     options->folder, g_strerror(errno));
		return EXIT_COULD_NOT_RUN;
	}

	int status = wait_for_lock(lock, options->folder, error)
			     ? look_and_change(options, &plan, error)
			     : EXIT_COULD_NOT_RUN;

	close(lock);
	return status;
}
