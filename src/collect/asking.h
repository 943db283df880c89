#pragma once

/* Gets that others make up, about a finished snapshot. What goes unanswered leaves no gap in it. */

#include "collect/collect.h"

struct asker;

/* `mad` is the whole reply, or NULL unless it was answered. */
typedef void answer_function(void *context, enum outcome outcome, const uint8_t *mad);

struct asker_request {
	uint32_t port; /* of the device to ask */
	uint8_t management_class;
	uint16_t attribute,
		variant; /* a kind of device that keeps failing one of these is left alone */
	uint32_t modifier;
	unsigned data_offset, data_size; /* in the MAD */
	const void *data;
	answer_function *answer;
	const void *context; /* of which `answer` gets a copy */
	size_t context_size;
};

/* Only nodes for which `selected` is true are asked; NULL selects all. */
struct asker *asker_new(struct transport *transport, const struct collect_options *options,
			struct fabric *fabric, const bool *selected);
/* One that cannot be sent is answered as refused, from asker_finish() like the rest. */
void asker_ask(struct asker *asker, const struct asker_request *request);
/* Sends until no request is left or the scan is stopped, and frees it. Fails if the local port
 * does. */
bool asker_finish(struct asker *asker, GError **error);
