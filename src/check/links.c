/* The state of each link, and whether its ends agree. */
#include "check/check.h"

static void check_state(const struct fabric *fabric, uint32_t port, GPtrArray *findings)
{
	enum port_state state = link_state(fabric, port);
	uint32_t peer = peer_of(fabric, port);

	if (!state || state >= PORT_ACTIVE)
		return;

	struct finding *finding =
		finding_add(findings, CHECK_LINK_STATE, SEVERITY_ERROR,
			    "is in %s, so it carries no data", port_state_name(state));

	finding_set_plural(finding, "are in %s, so they carry no data", port_state_name(state));
	finding_add_text(finding, "actual", port_state_name(state));
	finding_add_text(finding, "expected", port_state_name(PORT_ACTIVE));
	finding_add_link(finding, fabric, port);
	finding->cuts_routes = link_joins_switches(fabric, port) || port == fabric->origin ||
			       peer == fabric->origin;
}

static bool differ(unsigned a, unsigned b)
{
	return a && b && a != b;
}

static void check_agreement(const struct fabric *fabric, uint32_t port, GPtrArray *findings)
{
	const struct port *a = port_at(fabric, port), *b = port_at(fabric, a->peer);
	/* Until the subnet manager has set them, MTU and VLs hold each device's defaults. */
	bool configured = link_state(fabric, port) >= PORT_ARMED;
	const char *what;
	struct label here, there;

	if (configured && differ(a->mtu, b->mtu)) {
		what = "MTU";
		here = label_printf("%u", a->mtu);
		there = label_printf("%u", b->mtu);
	} else if (configured && differ(a->vls, b->vls)) {
		what = "virtual lanes";
		here = label_printf("%u", a->vls);
		there = label_printf("%u", b->vls);
	} else if (differ(a->rate.lanes, b->rate.lanes) ||
		   /* An end that cannot be asked about FDR10 calls it QDR. */
		   (differ(a->rate.speed, b->rate.speed) &&
		    (1 << a->rate.speed | 1 << b->rate.speed) !=
			    (1 << SPEED_QDR | 1 << SPEED_FDR10))) {
		what = "rate";
		here = rate_label(a->rate);
		there = rate_label(b->rate);
	} else {
		return;
	}

	struct finding *finding = finding_add(findings, CHECK_LINK_MISMATCH, SEVERITY_ERROR,
					      "its ends disagree on the %s: %s against %s", what,
					      here.text, there.text);

	finding_set_plural(finding, "have ends that disagree on the %s", what);
	finding_add_text(finding, "setting", what);
	finding_add_text(finding, "first_end", here.text);
	finding_add_text(finding, "second_end", there.text);
	finding_add_link(finding, fabric, port);
}

static void check_loopback(const struct fabric *fabric, uint32_t port, GPtrArray *findings)
{
	if (node_of(fabric, port) != node_of(fabric, peer_of(fabric, port)))
		return;

	struct finding *finding = finding_add(findings, CHECK_LINK_LOOPBACK, SEVERITY_WARNING,
					      "leads back into the same device");

	finding_set_plural(finding, "lead back into the device that they start from");
	finding_add_link(finding, fabric, port);
}

void check_links(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;

	for_each_link(fabric, port) {
		check_state(fabric, port, findings);
		check_loopback(fabric, port, findings);
		if (node_of(fabric, peer_of(fabric, port))->type != NODE_AGGREGATION)
			check_agreement(fabric, port, findings);
	}
}
