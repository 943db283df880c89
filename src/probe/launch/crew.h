#pragma once

/* The agents of one probe: starting them, their messages, and losing them. */

#include "host/host.h"
#include "probe/launch/launch.h"
#include "traffic/protocol.h"

struct agent {
	const char *host; /* as the user typed it */
	struct host *report; /* NULL until it has first greeted */
	char *loss; /* why it is of no use any more, or NULL */
	const char *cure;
	uint32_t end; /* the port that stands for the host in findings, or NONE */
	/* Private: */
	char *name; /* what it calls itself; NULL while its greeting is awaited */
	GString *pending;
	unsigned child;
};

struct crew;

/* Starts an agent for each of these different hosts, whose names must outlive the crew. */
struct crew *crew_start(const struct launch_options *options, const GPtrArray *hosts,
			GError **error);
void crew_stop(struct crew *crew);

unsigned crew_size(const struct crew *crew);
struct agent *crew_member(const struct crew *crew, unsigned index);
/* NULL for a host that it was not started with. */
struct agent *crew_agent(const struct crew *crew, const char *host);
/* How many have neither greeted nor been lost. */
unsigned crew_awaited(const struct crew *crew);
/* Gives up on those. */
void crew_close_ranks(struct crew *crew, double waited_s);
/* Starts anew those whose launcher cannot do without an agent that was lost. They greet again. */
void crew_regroup(struct crew *crew);
void agent_lose(struct agent *agent, const char *cure, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes the message. */
void crew_send(struct crew *crew, struct agent *agent, json_object *message);

typedef void message_handler(void *context, struct agent *agent, json_object *message);

/* Waits a tenth of a second at most, and hands on all messages but greetings. */
void crew_exchange(struct crew *crew, message_handler *handle, void *context);
