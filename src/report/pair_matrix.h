#pragma once

/* What the matrices of a probe hold, in the terminal and on the page. */

#include "report/probe_figures.h"

/* The results of one test at one size on one rail. */
struct pair_matrix {
	unsigned rail; /* the number after the last rail's stands for the flows between rails */
	enum traffic_test test;
	uint32_t bytes;
	/*
	 * Of struct measurement, one for each tested pair, row by row. It is the pair's last
	 * result, and one from a shared link only if the pair has no other.
	 */
	GPtrArray *cells;
};

/*
 * Returns all struct pair_matrix, or those with the test and size of `like` unless that is NULL.
 * Rounds on all rails at once are in none. The caller frees it.
 */
GArray *list_pair_matrices(const struct probing *probing, const struct measurement *like);

static inline struct pair_matrix *pair_matrix_at(const GArray *matrices, guint index)
{
	return &g_array_index(matrices, struct pair_matrix, index);
}

/* Whether the endpoint has a row and a column in it. */
static inline bool matrix_has_endpoint(const struct pair_matrix *matrix,
				       const struct probing *probing, uint32_t endpoint)
{
	return matrix->rail == probing->rails ||
	       endpoint_at(probing, endpoint)->rail == matrix->rail;
}

#define for_each_cell(matrix, each) for_each_item(const struct measurement, (matrix)->cells, each)

static inline bool is_miss(const struct measurement *cell)
{
	return cell->status >= MEASUREMENT_SLOW && !is_set_aside(cell);
}

/* Returns for each endpoint whether an alarm of this run blames it. The caller frees it. */
bool *find_blamed_endpoints(const struct run *run);
