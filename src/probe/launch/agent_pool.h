#pragma once

/*
 * The agents of one probe. The pool starts them and passes messages to and from them. An agent
 * greets when it has started, and is lost if it does not start, ends or stops answering.
 */

#include "host/host.h"
#include "probe/launch/launch.h"
#include "traffic/protocol.h"

struct agent {
	const char *host; /* as the user typed it */
	struct host_facts *report; /* NULL until it has first greeted */
	char *loss_reason; /* NULL unless it is lost */
	const char *action; /* what the user should do about the loss */
	uint32_t end; /* the port that stands for the host in findings, or NONE */
	/* Private: */
	char *name; /* what it calls itself; NULL while its greeting is awaited */
	GString *pending; /* the start of a message */
	unsigned child; /* the index of its launcher */
};

struct agent_pool;

/*
 * Sets up an agent for each host, for startup_advance() to launch. The names must differ, and must
 * outlive the pool. Returns NULL if too few files may be open.
 */
struct agent_pool *agent_pool_start(const struct launch_options *options, const GPtrArray *hosts,
				    GError **error);
/* Ends all agents and frees the pool. */
void agent_pool_stop(struct agent_pool *pool);

unsigned agent_pool_size(const struct agent_pool *pool);
struct agent *agent_pool_at(const struct agent_pool *pool, unsigned index);
/* Returns a host's agent, or NULL if the pool was not started with that name. */
struct agent *agent_pool_find(const struct agent_pool *pool, const char *host);
/*
 * Restarts, without its lost agents, each launcher that cannot go on once one is lost, as srun
 * cannot. The other agents of such a launcher greet again.
 */
void agent_pool_remove_lost(struct agent_pool *pool);
/* Records why an agent is lost, unless it already is. `action` is not copied. */
void agent_mark_lost(struct agent *agent, const char *action, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Queues a message for agent_pool_exchange() to send, and frees it. */
void agent_pool_send(struct agent_pool *pool, struct agent *agent, json_object *message);

typedef void message_handler(void *context, struct agent *agent, json_object *message);

/*
 * Sends what is queued and reads what has come, waiting 0.1 s at most. Calls `handle`, unless it is
 * NULL, for each message other than a greeting, and frees the message afterwards.
 */
void agent_pool_exchange(struct agent_pool *pool, message_handler *handle, void *context);
