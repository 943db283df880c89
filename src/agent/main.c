/* ibvet-agent: the agent alone, for hosts that have neither ibvet nor its libraries. */
#include "agent/agent.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum {
	EXIT_BAD_USAGE = 3
};

static const char usage[] =
	"Usage: ibvet-agent [agent | --version | --help]\n"
	"Moves the traffic of 'ibvet probe' on this host. It obeys only its standard input.\n";

int main(int argc, char **argv)
{
	/* Launchers are given 'PATH agent', whether PATH is this program or ibvet. */
	const char *word = argc > 1 ? argv[1] : "agent";

	if (g_str_equal(word, "--version")) {
		puts("ibvet-agent " IBVET_VERSION);
	} else if (g_str_equal(word, "--help")) {
		fputs(usage, stdout);
	} else if (argc > 2 || !g_str_equal(word, "agent")) {
		fputs(usage, stderr);
		return EXIT_BAD_USAGE;
	} else if (!agent_serve()) {
		/* An orderly exit could wait for a lock that the stuck thread holds. */
		_exit(0);
	}
	return 0;
}
