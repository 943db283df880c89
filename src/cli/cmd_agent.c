/* ibvet agent */
#include "agent/agent.h"
#include "cli/commands.h"

#include <unistd.h>

int cmd_agent(const struct options *options, GError **error)
{
	/* An orderly exit could wait for a lock that the stuck thread holds. */
	if (!agent_serve())
		_exit(0);
	return 0;
}
