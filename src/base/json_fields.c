#include "base/json_fields.h"

#include "base/label.h"

#include <math.h>

json_object *new_number(double number)
{
	if (number == floor(number) && fabs(number) < 0x1p63)
		return json_object_new_int64((int64_t)number);
	return json_object_new_double_s(number, real_label(number).text);
}

void set_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

void set_number(json_object *object, const char *key, double number)
{
	json_object_object_add(object, key, new_number(number));
}

void set_boolean(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

json_object *set_child(json_object *object, const char *key, json_object *child)
{
	json_object_object_add(object, key, child);
	return child;
}

json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

json_object *get_child(json_object *object, const char *key, json_type type)
{
	json_object *child = json_object_object_get(object, key);

	return json_object_is_type(child, type) ? child : NULL;
}

const char *get_text(json_object *object, const char *key)
{
	json_object *text = get_child(object, key, json_type_string);

	return text ? json_object_get_string(text) : "";
}

double get_number(json_object *object, const char *key, double highest)
{
	double number = json_object_get_double(get_child(object, key, json_type_int)
						       ?: get_child(object, key, json_type_double));

	return number >= 0 && number <= highest ? number : 0;
}

bool get_boolean(json_object *object, const char *key)
{
	return json_object_get_boolean(get_child(object, key, json_type_boolean));
}
