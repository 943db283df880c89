/* Partitions that cannot carry traffic, and switch ports that would drop a host's. */
#include "check/check.h"

#include "fabric/partitions.h"
#include "fabric/raw.h"
#include "fabric/summary.h"

static void check_full_members(const struct fabric *fabric, GPtrArray *findings)
{
	g_autoptr(GArray) all = fabric_memberships(fabric);
	unsigned full_members;

	for (guint first = 0, end; first < all->len; first = end) {
		end = partition_end(all, first, &full_members);
		if (full_members)
			continue;

		struct label key = label_printf("0x%04x", membership_at(all, first)->partition);
		struct finding *finding =
			finding_add(findings, CHECK_NO_FULL_MEMBER, SEVERITY_WARNING,
				    "partition %s has %u limited member%s and no full one, so "
				    "nothing in it can talk",
				    key.text, end - first, plural_s(end - first));

		finding_add_text(finding, "pkey", key.text);
		for (guint i = first; i < end; i++)
			finding_add_end(finding, membership_at(all, i)->port);
		finding->weight = end - first;
	}
}

/* The first of `wanted` that `held` lacks, or holds only as a limited member; or NULL. */
static const struct membership *first_lacking(const GArray *wanted, const GArray *held)
{
	for (guint i = 0; i < wanted->len; i++) {
		const struct membership *want = membership_at(wanted, i);
		guint j = 0;

		while (j < held->len && (membership_at(held, j)->partition != want->partition ||
					 membership_at(held, j)->is_full < want->is_full))
			j++;
		if (j == held->len)
			return want;
	}
	return NULL;
}

/* Returns whether the switch port holds anything but the default key. */
static bool compare_ends(const struct fabric *fabric, uint32_t port, GPtrArray *findings)
{
	g_autoptr(GArray) of_switch = g_array_new(false, false, sizeof(struct membership));
	g_autoptr(GArray) of_host = g_array_new(false, false, sizeof(struct membership));

	if (!port_memberships(fabric, port, of_switch) ||
	    !port_memberships(fabric, peer_of(fabric, port), of_host))
		return false;

	const struct membership *dropped = first_lacking(of_host, of_switch);
	const struct membership *odd = dropped ? dropped : first_lacking(of_switch, of_host);

	/* More at the switch is how a host's virtual functions get their partitions. */
	if (odd && (dropped || odd->partition != PKEY_DEFAULT)) {
		struct label key = label_printf(
			"0x%04x", odd->partition | (odd->is_full ? PKEY_FULL_MEMBER : 0));
		struct finding *finding = finding_add(findings, CHECK_PKEY_MISMATCH,
						      dropped ? SEVERITY_WARNING : SEVERITY_INFO,
						      "the %s has P_Key %s, which the %s lacks",
						      dropped ? "adapter" : "switch port", key.text,
						      dropped ? "switch port" : "adapter");

		finding_set_plural(finding, "disagree: %s", finding->message);
		finding_add_text(finding, "pkey", key.text);
		finding_add_link(finding, fabric, port);
	}
	return of_switch->len > 1 ||
	       (of_switch->len && membership_at(of_switch, 0)->partition != PKEY_DEFAULT);
}

/* A dump that was made with a scope has only some. */
static bool has_all_tables(const struct fabric *fabric)
{
	for_each_port(fabric, port)
		if (is_attached_end_port(fabric, port) && !fabric_raw(fabric, port, RAW_PKEYS, 0))
			return false;
	return true;
}

void check_partitions(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;
	bool switches_are_managed = false;

	if (!(fabric->topics & 1U << TOPIC_PARTITIONS))
		return;
	/* A full member may be among what could not be read. */
	if (!fabric_has_gaps(fabric) && !fabric->cut_short &&
	    (run->kind != RUN_IMPORT || has_all_tables(fabric)))
		check_full_members(fabric, findings);

	guint first = findings->len;

	for_each_link(fabric, port)
		if (on_switch(fabric, port) && leads_to_host(fabric, port))
			switches_are_managed |= compare_ends(fabric, port, findings);
	/*
	 * A subnet manager that does not enforce partitions leaves every switch port's table alone.
	 */
	for (guint i = first; !switches_are_managed && i < findings->len; i++) {
		((struct finding *)findings->pdata[i])->severity = SEVERITY_INFO;
		finding_set_action(findings->pdata[i], "nothing, if the subnet manager is meant "
						       "not to enforce partitions at the switches");
	}
}
