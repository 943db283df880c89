/* What a change to a port costs, and what speaks against it, in words. */
#include "port/plan.h"

#include "base/host_list.h"
#include "fabric/names.h"
#include "fabric/summary.h"

#define say(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

static const char *for_how_long(const struct port_plan *plan)
{
	return plan->action == ACTION_DISABLE ? "" : " until the link is back";
}

static void tell_hosts(struct port_plan *plan, GPtrArray *hosts, const char *loss)
{
	g_autofree char *list = host_list_compress(hosts);

	if (hosts->len)
		say(plan->costs, "%s host%s lose%s %s%s: %s.", count_label(hosts->len).text,
		    plural_s(hosts->len), hosts->len == 1 ? "s" : "", loss, for_how_long(plan),
		    list);
}

static void tell_capacity(struct port_plan *plan)
{
	const struct impact *impact = plan->impact;
	double now = rate_gbps(link_rate(plan->fabric, plan->port));
	bool stays = plan->action == ACTION_SPEED && plan->rate.speed;
	double then = stays ? rate_gbps(plan->rate) : 0;
	g_autofree char *group =
		impact->uplinks_of == NONE
			? g_strdup("between the two switches")
			: g_strdup_printf(
				  "up from %s",
				  node_label(node_at(plan->fabric, impact->uplinks_of)).text);

	if (!(now > 0))
		say(plan->costs, "The link's rate, and so the capacity that goes, is not known.");
	else if (!impact->group_links)
		say(plan->costs, "Capacity of the link: %.0f Gb/s now, %.0f %s.", now, then,
		    plan->action == ACTION_RESET ? "until it is back" : "afterwards");
	else
		say(plan->costs, "Capacity %s, over %u link%s: %.0f Gb/s now, %.0f %s (%+.0f%%).",
		    group, impact->group_links, plural_s(impact->group_links), impact->group_gbps,
		    impact->group_gbps - now + then,
		    plan->action == ACTION_RESET ? "until it is back" : "afterwards",
		    100 * (then - now) / impact->group_gbps);
}

static void tell_speed(struct port_plan *plan, uint32_t peer)
{
	struct rate_set wanted = { .speeds = plan->setting.speeds };
	struct rate_set theirs = port_at(plan->fabric, peer)->enabled;

	if (!plan->rate.speed)
		say(plan->objections,
		    "The other end enables %s, so the two would share no speed and the link would "
		    "stay down.",
		    theirs.speeds ? speeds_label(theirs).text : "nothing that is known");
	else if (plan->rate.speed < rate_best_common(wanted, wanted).speed)
		say(plan->costs, "The other end enables only %s, so the link will run at %s.",
		    speeds_label(theirs).text, speed_name(plan->rate.speed));
}

static void tell_cut(struct port_plan *plan)
{
	const struct impact *impact = plan->impact;

	tell_hosts(plan, impact->hosts_cut, "all connection");
	tell_hosts(plan, impact->hosts_losing_a_rail, "a rail but not all connection");
	if (!impact->hosts_cut->len && !impact->hosts_losing_a_rail->len)
		say(plan->costs, "No host loses its connection.");
	if (!impact->is_only_way)
		say(plan->costs,
		    "Traffic on the link is lost until the subnet manager reroutes it.");
	if (impact->cuts_master)
		say(plan->costs, "The master subnet manager is cut off from the rest%s.",
		    for_how_long(plan));
	if (impact->switches_cut)
		say(plan->objections,
		    "It splits the fabric%s: %s switch%s no other way to the rest.",
		    for_how_long(plan), count_label(impact->switches_cut).text,
		    impact->switches_cut == 1 ? " has" : "es have");
	if (impact->is_own_link)
		say(plan->objections, "It cuts off this host's own way to the port%s",
		    plan->action == ACTION_DISABLE
			    ? ", so it cannot be undone from here."
			    : "; if the link stays down, that cannot be mended from here.");
}

void port_plan_weigh(struct port_plan *plan)
{
	plan->costs = g_ptr_array_new_with_free_func(g_free);
	plan->objections = g_ptr_array_new_with_free_func(g_free);
	if (plan->is_needless)
		return;
	if (!port_is_up(&plan->before)) {
		say(plan->costs, "The port has no link, so nothing is lost.");
		return;
	}
	if (!plan->impact) {
		say(plan->objections, "The link is up but nothing behind it answers, so what would "
				      "be cut off is not known.");
		return;
	}
	tell_cut(plan);
	tell_capacity(plan);
	if (plan->action == ACTION_SPEED)
		tell_speed(plan, peer_of(plan->fabric, plan->port));
	if (fabric_has_gaps(plan->fabric))
		say(plan->costs, "Part of the fabric is out of reach, and is not counted here.");
}
