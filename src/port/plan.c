#include "port/plan.h"

#include "base/error.h"
#include "base/suggest.h"
#include "fabric/joined.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "run/history.h"
#include "store/actions.h"

#include <string.h>

static const char *const action_names[] = { "disable", "enable", "reset", "speed" };

const char *port_action_name(enum port_action action)
{
	return action_names[action];
}

bool port_plan_parse(struct port_plan *plan, char **words, guint count, GError **error)
{
	guint action = 0;

	if (!count)
		return fail(error, "say what to do: disable, enable, reset or speed");
	if (!choose(words[0], action_names, G_N_ELEMENTS(action_names), &action, error))
		return false;
	plan->action = action;
	if (count != (plan->action == ACTION_SPEED ? 3 : 2))
		return fail(error, "usage: ibvet port %s NODE:PORT%s", words[0],
			    plan->action == ACTION_SPEED ? " SPEED" : "");
	plan->named = words[1];
	if (plan->action != ACTION_SPEED)
		return true;
	plan->limit =
		g_ascii_strcasecmp(words[2], "max") ? speed_from_name(words[2]) : SPEED_COUNT - 1;
	return plan->limit || fail(error, "'%s' is not a speed: give max or one of %s", words[2],
				   speeds_label((struct rate_set){ .speeds = UINT16_MAX }).text);
}

/* The ports that `text` names. A node alone stands for those of its ports that have a peer. */
static GArray *ports_named(const struct fabric *fabric, const char *text, GError **error)
{
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));

	if (!fabric_select(fabric, text, selections, error))
		return NULL;

	GArray *ports = g_array_new(false, false, sizeof(uint32_t));

	for (guint i = 0; i < selections->len; i++) {
		struct selection selection = g_array_index(selections, struct selection, i);

		for_each_port_of(fabric, selection.node, port)
			if (selection.port == port ||
			    (selection.port == NONE && !on_switch(fabric, port) &&
			     peer_of(fabric, port) != NONE))
				g_array_append_val(ports, port);
	}
	return ports;
}

static uint32_t only_port_named(const struct fabric *fabric, const char *text, GError **error)
{
	g_autoptr(GArray) ports = ports_named(fabric, text, error);

	if (ports && ports->len == 1)
		return g_array_index(ports, uint32_t, 0);
	if (ports && ports->len)
		fail(error, "'%s' fits %u ports, such as %s and %s; name one, or use a GUID or LID",
		     text, ports->len, port_label(fabric, g_array_index(ports, uint32_t, 0)).text,
		     port_label(fabric, g_array_index(ports, uint32_t, 1)).text);
	else if (ports)
		fail(error,
		     "say which port of '%s', as NODE:PORT; 'ibvet show' lists a node's ports",
		     text);
	return NONE;
}

/* Sets `*port` if `text` names what was cabled to a port that is still disabled. */
static bool find_by_lost_peer(const struct settings *settings, const struct fabric *fabric,
			      const char *text, uint32_t *port, GError **error)
{
	g_autofree char *path = history_path(settings->folder);

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return true;

	g_autoptr(Store) store = store_open(path, error);
	g_autoptr(Fabric) peers = store ? store_load_cut_peers(store, fabric, error) : NULL;
	g_autoptr(GArray) named = peers ? ports_named(peers, text, NULL) : NULL;

	for (guint i = 0; named && i < named->len; i++) {
		uint32_t disabled = peer_of(peers, g_array_index(named, uint32_t, i));

		if (disabled != NONE && *port != NONE)
			return fail(error, "both %s and %s led to '%s'; name one of them",
				    port_label(fabric, *port).text,
				    port_label(fabric, disabled).text, text);
		if (disabled != NONE)
			*port = disabled;
	}
	return peers;
}

static uint16_t speeds_up_to(const struct port *port, enum speed limit)
{
	return port->supported.speeds & ((2U << limit) - 1);
}

/* No setting of the other end can make up for a speed that this one does not enable. */
static bool only_gains_speeds(const struct port_plan *plan, const struct port *port)
{
	uint16_t speeds = speeds_up_to(port, plan->limit);

	return plan->action == ACTION_SPEED && speeds != port->enabled.speeds &&
	       !(port->enabled.speeds & ~speeds);
}

bool port_plan_choose(struct port_plan *plan, const struct settings *settings,
		      struct fabric *fabric, GError **error)
{
	const char *text = plan->named;
	g_autoptr(GError) not_found = NULL;

	fabric_join(fabric);

	uint32_t named = lead_plane(fabric, only_port_named(fabric, text, &not_found));

	plan->fabric = fabric;
	plan->port = NONE;
	if (plan->action == ACTION_ENABLE && (named == NONE || !port_is_disabled(fabric, named)) &&
	    !find_by_lost_peer(settings, fabric, text, &plan->port, error))
		return false;
	if (plan->port == NONE && named == NONE)
		return fail(error, "%s", not_found->message);
	if (plan->port == NONE)
		plan->port = named;
	if (peer_of(fabric, plan->port) != NONE && plan->action != ACTION_ENABLE) {
		plan->impact = impact_new(fabric, plan->port);
		if (!only_gains_speeds(plan, port_at(fabric, plan->port)))
			plan->port = plan->impact->near_end;
	}
	plan->is_other_end = plan->port != named;
	if (!on_switch(fabric, plan->port) && !is_attached_end_port(fabric, plan->port))
		return fail(error,
			    "%s is not on this fabric, and takes changes only through itself",
			    port_label(fabric, plan->port).text);
	return true;
}

static void append_word(GString *command, const char *word)
{
	g_autofree char *quoted = g_shell_quote(word);

	g_string_append_printf(command, " %s",
			       word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:/")]
				       ? quoted
				       : word);
}

/* By name only if that will find the port again, with or without a name map. */
static void append_port(GString *command, const struct fabric *fabric, uint32_t port)
{
	struct long_label argument = port_argument(fabric, port);

	if (only_port_named(fabric, argument.text, NULL) == port)
		append_word(command, argument.text);
	else
		g_string_append_printf(command, " %s:%u",
				       guid_label(node_of(fabric, port)->guid).text,
				       port_at(fabric, port)->number);
}

static char *undo_command(const struct port_plan *plan, const struct settings *settings)
{
	static const enum port_action opposites[] = { [ACTION_DISABLE] = ACTION_ENABLE,
						      [ACTION_ENABLE] = ACTION_DISABLE,
						      [ACTION_SPEED] = ACTION_SPEED };
	const struct port *before = &plan->before;
	bool is_for_another_host =
		plan->action == ACTION_DISABLE && plan->impact && plan->impact->is_own_link;
	GString *command = g_string_new("ibvet port");
	g_autofree char *usual_folder = default_folder();

	append_word(command, action_names[opposites[plan->action]]);
	append_port(command, plan->fabric, plan->port);
	if (plan->action == ACTION_SPEED)
		append_word(command,
			    before->enabled.speeds == before->supported.speeds
				    ? "max"
				    : speed_name(rate_best_common(before->enabled, before->enabled)
							 .speed));
	g_string_append(command, " --yes");
	if (plan->action == ACTION_SPEED && plan->objections->len)
		g_string_append(command, " --force");
	if (settings->wire.device && !is_for_another_host) {
		g_string_append(command, " -C");
		append_word(command, settings->wire.device);
	}
	if (settings->wire.port >= 0 && !is_for_another_host)
		g_string_append_printf(command, " -P %d", settings->wire.port);
	if (!g_str_equal(settings->folder, usual_folder)) {
		g_string_append(command, " -o");
		append_word(command, settings->folder);
	}
	return g_string_free(command, false);
}

unsigned port_plan_physical_state(const struct port_plan *plan)
{
	return plan->action == ACTION_DISABLE ? PHYSICAL_DISABLED : PHYSICAL_POLLING;
}

bool port_plan_complete(struct port_plan *plan, const struct settings *settings, GError **error)
{
	const struct fabric *fabric = plan->fabric;
	const struct port *before = &plan->before;
	struct long_label label = port_label(fabric, plan->port);
	bool is_disabled = before->physical_state == PHYSICAL_DISABLED;
	uint32_t peer = peer_of(fabric, plan->port);

	/* One plane may be disabled in a cable that is up. */
	if (port_is_up(before) != port_is_up(port_at(fabric, plan->port)) &&
	    !(is_disabled && plane_of(fabric, plan->port)))
		return fail(error, "the link of %s came or went just now; try again", label.text);
	if (is_disabled && (plan->action == ACTION_RESET || plan->action == ACTION_SPEED))
		return fail(error, "%s is disabled; enable it first", label.text);
	plan->setting.physical_state = port_plan_physical_state(plan);
	plan->is_needless = plan->action == (is_disabled ? ACTION_DISABLE : ACTION_ENABLE);
	if (plan->action == ACTION_RESET)
		plan->rate = before->rate;
	if (plan->action == ACTION_SPEED) {
		plan->setting.speeds = speeds_up_to(before, plan->limit);
		if (!plan->setting.speeds)
			return fail(error, "%s supports no speed up to %s, only %s", label.text,
				    speed_name(plan->limit), speeds_label(before->supported).text);
		/* Turning it on is refused too, as that could not be undone. */
		if ((plan->setting.speeds ^ before->enabled.speeds) & 1U << SPEED_XDR)
			return fail(error,
				    "ibvet cannot turn XDR on or off at %s; use the vendor's tools",
				    label.text);
	}
	if (plan->action == ACTION_SPEED && peer != NONE) {
		struct rate_set theirs = port_at(fabric, peer)->enabled;

		plan->rate = rate_best_common((struct rate_set){ .speeds = plan->setting.speeds },
					      theirs);
		plan->rate.lanes = before->rate.lanes;
	}
	port_plan_weigh(plan);
	if (!plan->is_needless && plan->action != ACTION_RESET)
		plan->undo = undo_command(plan, settings);
	return true;
}

void port_plan_clear(struct port_plan *plan)
{
	impact_free(plan->impact);
	g_clear_pointer(&plan->costs, g_ptr_array_unref);
	g_clear_pointer(&plan->objections, g_ptr_array_unref);
	g_free(plan->undo);
	fabric_free(plan->fabric);
}

char *port_state_text(const struct port_plan *plan, const struct port *port)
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
