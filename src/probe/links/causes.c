#include "probe/links/causes.h"

uint32_t cause_host(const struct link_tester *tester, const struct cause *cause)
{
	uint32_t host = NONE, channel = NONE;

	for (unsigned i = 0; i < cause->count; i++)
		*(is_channel(tester, cause->parts[i]) ? &channel : &host) = cause->parts[i];
	if (host == NONE || cause->count > 1U + (channel != NONE))
		return NONE;

	uint32_t endpoint = endpoint_of_part(tester, host);
	uint32_t port = port_of_endpoint(tester->finder, endpoint);

	return channel == NONE || channel == port ||
			       channel == peer_of(tester->finder->fabric, port)
		       ? endpoint
		       : NONE;
}

bool cause_is_single(const struct link_tester *tester, const struct cause *cause)
{
	return cause->count == 1 || cause_host(tester, cause) != NONE;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(a->count, b->count) ?: COMPARE(b->is_confirmed, a->is_confirmed);
}

/* One for each slow flow that has suspects, the smallest first. */
static GArray *list_candidates(const struct link_tester *tester)
{
	GArray *all = g_array_new(false, false, sizeof(struct cause));

	for (guint i = 0; i < tester->slow_flows->len; i++) {
		struct cause cause = { .record = i,
				       .is_confirmed = slow_flow_at(tester, i)->is_alone };

		cause.count = slow_flow_suspects(tester, slow_flow_at(tester, i), cause.parts);
		if (cause.count && !slow_flow_at(tester, i)->is_of_switch)
			g_array_append_val(all, cause);
	}
	g_array_sort(all, compare_sizes);
	return all;
}

/* The known cause that the flow crossed in whole, at the rate that it allows; or NULL. */
static struct cause *explanation_of(const struct link_tester *tester,
				    const struct flow_record *record, GHashTable *owners,
				    const GArray *causes)
{
	for (unsigned i = 0; i < record->part_count; i++) {
		guint owner = GPOINTER_TO_UINT(
			g_hash_table_lookup(owners, GUINT_TO_POINTER(record->parts[i])));
		struct cause *cause = owner ? cause_at(causes, owner - 1) : NULL;
		bool fits = cause && are_alike(tester->prober, record->loads[i],
					       slow_flow_load(slow_flow_at(tester, cause->record),
							      record->parts[i]));

		for (unsigned part = 0; fits && part < cause->count; part++)
			fits = parts_include(record->parts, record->part_count, cause->parts[part]);
		if (fits)
			return cause;
	}
	return NULL;
}

/* Two flows that share some suspects fit one fault among those, or two among the others. */
static bool widen(struct cause *cause, const struct cause *overlapping)
{
	if (cause->count + overlapping->count > G_N_ELEMENTS(cause->parts))
		return false;
	for (unsigned i = 0; i < overlapping->count; i++)
		if (!parts_include(cause->parts, cause->count, overlapping->parts[i]))
			cause->parts[cause->count++] = overlapping->parts[i];
	cause->is_confirmed |= overlapping->is_confirmed;
	return true;
}

/* A host that is slow alone on one rail, or in one direction, need not show that on each. */
static void confirm_by_siblings(const struct link_tester *tester, GArray *causes)
{
	g_autoptr(GHashTable) confirmed = g_hash_table_new(NULL, NULL);

	for (int pass = 0; pass < 2; pass++)
		for (guint i = 0; i < causes->len; i++) {
			struct cause *cause = cause_at(causes, i);
			uint32_t endpoint = cause_host(tester, cause);
			void *host = GUINT_TO_POINTER(
				endpoint == NONE
					? NONE
					: endpoint_state_at(tester->prober, endpoint)->host);

			if (endpoint != NONE && cause->is_confirmed)
				g_hash_table_add(confirmed, host);
			cause->is_confirmed |= g_hash_table_contains(confirmed, host);
		}
}

GArray *causes_of(const struct link_tester *tester)
{
	g_autoptr(GArray) candidates = list_candidates(tester);
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL); /* by part, counted from 1 */
	GArray *causes = g_array_new(false, false, sizeof(struct cause));

	for (guint i = 0; i < candidates->len; i++) {
		const struct cause *candidate = cause_at(candidates, i);
		struct cause *known = explanation_of(
			tester, slow_flow_at(tester, candidate->record), owners, causes);
		guint owner = 0;

		for (unsigned part = 0; !owner && part < candidate->count; part++)
			owner = GPOINTER_TO_UINT(g_hash_table_lookup(
				owners, GUINT_TO_POINTER(candidate->parts[part])));
		if (!known && owner && cause_is_single(tester, cause_at(causes, owner - 1)))
			known = cause_at(causes, owner - 1);
		if (known) {
			known->is_confirmed |= candidate->is_confirmed;
			continue;
		}
		if (!owner || !widen(cause_at(causes, owner - 1), candidate)) {
			g_array_append_vals(causes, candidate, 1);
			owner = causes->len;
		}
		for (unsigned part = 0; part < candidate->count; part++)
			g_hash_table_insert(owners, GUINT_TO_POINTER(candidate->parts[part]),
					    GUINT_TO_POINTER(owner));
	}
	confirm_by_siblings(tester, causes);
	return causes;
}
