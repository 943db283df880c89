#include "probe/links/causes.h"

bool parts_include(const uint32_t *parts, unsigned count, uint32_t part)
{
	for (unsigned i = 0; i < count; i++)
		if (parts[i] == part)
			return true;
	return false;
}

uint32_t cause_host(const struct ledger *ledger, const struct cause *cause)
{
	uint32_t host = NONE, channel = NONE;

	for (unsigned i = 0; i < cause->count; i++)
		*(is_channel(ledger, cause->parts[i]) ? &channel : &host) = cause->parts[i];
	if (host == NONE || cause->count > 1U + (channel != NONE))
		return NONE;

	uint32_t endpoint = endpoint_of_part(ledger, host);
	uint32_t port = port_of_endpoint(ledger->atlas, endpoint);

	return channel == NONE || channel == port || channel == peer_of(ledger->atlas->fabric, port)
		       ? endpoint
		       : NONE;
}

bool cause_is_single(const struct ledger *ledger, const struct cause *cause)
{
	return cause->count == 1 || cause_host(ledger, cause) != NONE;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(a->count, b->count) ?: COMPARE(b->is_confirmed, a->is_confirmed);
}

/* One for each slow flow that has suspects, the smallest first. */
static GArray *list_candidates(const struct ledger *ledger)
{
	GArray *all = g_array_new(false, false, sizeof(struct cause));

	for (guint i = 0; i < ledger->sightings->len; i++) {
		struct cause cause = { .sighting = i,
				       .is_confirmed = sighting_at(ledger, i)->is_alone };

		cause.count = sighting_suspects(ledger, sighting_at(ledger, i), cause.parts);
		if (cause.count)
			g_array_append_val(all, cause);
	}
	g_array_sort(all, compare_sizes);
	return all;
}

/* The known cause that the flow crossed in whole, at the rate that it allows; or NULL. */
static struct cause *explanation_of(const struct ledger *ledger, const struct flow_record *sighting,
				    GHashTable *owners, const GArray *causes)
{
	for (unsigned i = 0; i < sighting->part_count; i++) {
		guint owner = GPOINTER_TO_UINT(
			g_hash_table_lookup(owners, GUINT_TO_POINTER(sighting->parts[i])));
		struct cause *cause = owner ? cause_at(causes, owner - 1) : NULL;
		bool fits = cause && are_alike(ledger, sighting->loads[i],
					       sighting_load(sighting_at(ledger, cause->sighting),
							     sighting->parts[i]));

		for (unsigned part = 0; fits && part < cause->count; part++)
			fits = parts_include(sighting->parts, sighting->part_count,
					     cause->parts[part]);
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

GArray *causes_of(const struct ledger *ledger)
{
	g_autoptr(GArray) candidates = list_candidates(ledger);
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL); /* by part, counted from 1 */
	GArray *causes = g_array_new(false, false, sizeof(struct cause));

	for (guint i = 0; i < candidates->len; i++) {
		const struct cause *candidate = cause_at(candidates, i);
		struct cause *known = explanation_of(
			ledger, sighting_at(ledger, candidate->sighting), owners, causes);
		guint owner = 0;

		for (unsigned part = 0; !owner && part < candidate->count; part++)
			owner = GPOINTER_TO_UINT(g_hash_table_lookup(
				owners, GUINT_TO_POINTER(candidate->parts[part])));
		if (!known && owner && cause_is_single(ledger, cause_at(causes, owner - 1)))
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
	return causes;
}
