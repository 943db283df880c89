#pragma once

/* A problem that a person knows of raises no alarm, until it gets worse or its time is up. */

#include "problem/index.h"

/* `until_us` may be 0. */
void acknowledge(struct problem *problem, const char *note, int64_t until_us);
/* Before a new sighting takes the place of the last: ends the acknowledgement if it is worse. */
void acknowledgement_review(struct problem *problem, const struct finding *sighting);
/* Ends it if its time is up, and gives the problem's finding the state and the note. */
void acknowledgement_apply(struct problem *problem, int64_t now_us);
/* Gives them to a run's finding too, if all of its problems agree. */
void acknowledgement_show(const struct problem_index *index, struct finding *finding);
