#pragma once

/*
 * Writes a JSON document piece by piece. json-c can only print what it holds whole, and a table may
 * have millions of rows. `key` is NULL in an array and at the top, and otherwise a plain word.
 */

#include "base/json_fields.h"

#include <stdio.h>

struct json_writer {
	FILE *out;
	bool on_one_line;
	/* Private: */
	unsigned depth;
	bool needs_comma;
};

void json_begin_object(struct json_writer *writer, const char *key);
/* The outermost one ends the line. */
void json_end_object(struct json_writer *writer);
void json_begin_array(struct json_writer *writer, const char *key);
void json_end_array(struct json_writer *writer);
/* Adds each member of `object` to the object that is open, and frees it. */
void json_put_members(struct json_writer *writer, json_object *object);
/* Adds an entry to the array that is open, on a line of its own, and frees it. */
void json_put_entry(struct json_writer *writer, json_object *entry);
