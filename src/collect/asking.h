#pragma once

/*
 * Sends the Gets that plugins ask for to the devices of a finished snapshot. An unanswered one does
 * not mark the snapshot as incomplete.
 */

#include "collect/collect.h"

struct asker;

/* `mad` is the whole reply, or NULL unless it was answered. */
typedef void answer_function(void *context, enum outcome outcome, const uint8_t *mad);

struct asker_request {
	uint32_t port; /* of the device to ask */
	uint8_t management_class;
	bool is_set; /* never for a plugin */
	/* A model of device that keeps failing one attribute and variant is no longer asked. */
	uint16_t attribute, variant;
	uint32_t modifier;
	unsigned data_offset, data_size; /* in the MAD */
	const void *data;
	answer_function *answer;
	const void *context; /* of which `answer` gets a copy */
	size_t context_size;
};

/* Only nodes for which `selected` is true are asked; NULL selects all. asker_finish() frees it. */
struct asker *asker_new(struct transport *transport, const struct collect_options *options,
			struct fabric *fabric, const bool *selected);
/*
 * Queues a copy of the request. Its `answer` is called from asker_finish(), with OUTCOME_REFUSED if
 * it could not be sent.
 */
void asker_ask(struct asker *asker, const struct asker_request *request);
/*
 * Sends until no request is left or the scan is stopped, and frees the asker. Fails only if the
 * local port does.
 */
bool asker_finish(struct asker *asker, GError **error);
