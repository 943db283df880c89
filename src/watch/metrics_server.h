#pragma once

/* Serves /metrics from a thread of its own. */

#include <glib.h>
#include <stdint.h>

struct metrics_server;

/* `place` is [ADDRESS:]PORT. Says on standard error where it listens. */
struct metrics_server *metrics_server_start(const char *place, GError **error);
/* Requests that are under way finish with the text that they began with. */
void metrics_server_publish(struct metrics_server *server, GBytes *text, int64_t last_success_us);
void metrics_server_stop(struct metrics_server *server);
