#pragma once

/* Ctrl-C, and waiting that it can end. */

#include <stdbool.h>
#include <stdint.h>

/* From here on, SIGINT, SIGTERM and SIGHUP are counted instead of ending the program. */
void interrupts_catch(void);
unsigned interrupt_count(void);

/* Sleeps until this monotonic time. Returns false, and early, once there has been an interrupt. */
bool sleep_until(int64_t wake_us);
