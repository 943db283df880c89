#pragma once

/* Shorthands for json-c. The getters take untrusted objects, and NULL. */

#include <glib.h>
#include <json-c/json.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* A whole number is written without a fraction. */
json_object *new_number(double number);

/* NULL text becomes null. */
void set_text(json_object *object, const char *key, const char *text);
void set_number(json_object *object, const char *key, double number);
void set_boolean(json_object *object, const char *key, bool value);
/* These return the child. */
json_object *set_child(json_object *object, const char *key, json_object *child);
json_object *append_object(json_object *array);

/* NULL unless it is there and of this type. */
json_object *get_child(json_object *object, const char *key, json_type type);
/* "" unless it is text. */
const char *get_text(json_object *object, const char *key);
/* 0 unless it is a number from 0 to `highest`. */
double get_number(json_object *object, const char *key, double highest);
bool get_boolean(json_object *object, const char *key);
