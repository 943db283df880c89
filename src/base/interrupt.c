#include "base/interrupt.h"

#include <glib.h>
#include <signal.h>

enum {
	NAP_US = 100000
};

static volatile sig_atomic_t interrupts;

static void count_interrupt(int number)
{
	interrupts++;
}

void interrupts_catch(void)
{
	struct sigaction action = { .sa_handler = count_interrupt, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/*
	 * A soak outlives a dropped session long enough to be stored; under nohup it just goes on.
	 */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

unsigned interrupt_count(void)
{
	return interrupts;
}

/* In naps, since another thread may be the one that gets the signal. */
bool sleep_until(int64_t wake_us)
{
	for (int64_t now; !interrupts && (now = g_get_monotonic_time()) < wake_us;)
		g_usleep(MIN(NAP_US, wake_us - now));
	return !interrupts;
}
