#pragma once

/* One end of a test: a thread that carries out its orders in turn, and replies to each. */

#include <json-c/json.h>
#include <stdbool.h>

struct test_end;

/* Sends a reply and frees it. It is called on the end's thread. */
typedef void reply_function(json_object *reply);

struct test_end *test_end_new(unsigned id, reply_function *reply);
/* Queues an order for the end's thread, which frees it. */
void test_end_order(struct test_end *end, json_object *order);
/* Returns at once. The thread stops, and then frees the end. */
void test_end_close(struct test_end *end);
/* Returns whether every end that was closed has gone within this time. */
bool test_ends_await_closing(unsigned seconds);
