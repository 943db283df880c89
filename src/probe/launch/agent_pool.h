#pragma once

/* The agents of one probe: starting them, their messages, and losing them. */

#include "host/host.h"
#include "probe/launch/launch.h"
#include "traffic/protocol.h"

struct agent {
	const char *host; /* as the user typed it */
	struct host *report; /* NULL until it has first greeted */
	char *loss_reason; /* why it is of no use any more, or NULL */
	const char *action;
	uint32_t end; /* the port that stands for the host in findings, or NONE */
	/* Private: */
	char *name; /* what it calls itself; NULL while its greeting is awaited */
	GString *pending;
	unsigned child;
};

struct agent_pool;

/* Starts an agent for each of these different hosts, whose names must outlive the crew. */
struct agent_pool *agent_pool_start(const struct launch_options *options, const GPtrArray *hosts,
				    GError **error);
void agent_pool_stop(struct agent_pool *pool);

unsigned agent_pool_size(const struct agent_pool *pool);
struct agent *agent_pool_at(const struct agent_pool *pool, unsigned index);
/* NULL for a host that it was not started with. */
struct agent *agent_pool_find(const struct agent_pool *pool, const char *host);
/* How many have neither greeted nor been lost. */
unsigned agent_pool_count_starting(const struct agent_pool *pool);
/* Gives up on those. */
void agent_pool_time_out_starting(struct agent_pool *pool, double waited_s);
/* Starts anew those whose launcher cannot do without an agent that was lost. They greet again. */
void agent_pool_remove_lost(struct agent_pool *pool);
void agent_mark_lost(struct agent *agent, const char *action, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Takes the message. */
void agent_pool_send(struct agent_pool *pool, struct agent *agent, json_object *message);

typedef void message_handler(void *context, struct agent *agent, json_object *message);

/* Waits a tenth of a second at most, and hands on all messages but greetings. */
void agent_pool_exchange(struct agent_pool *pool, message_handler *handle, void *context);
