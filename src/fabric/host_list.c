#include "fabric/host_list.h"

#include "fabric/error.h"

#include <string.h>

enum {
	MAX_NAME_LENGTH = 255
};

static bool expand(const char *done, const char *rest, GPtrArray *names, GError **error);

static bool expand_range(const char *prefix, char *range, const char *rest, GPtrArray *names,
			 GError **error)
{
	char *dash = strchr(range, '-');
	guint64 first, last;

	if (dash)
		*dash = '\0';
	if (!g_ascii_string_to_unsigned(g_strstrip(range), 10, 0, G_MAXUINT32, &first, NULL) ||
	    !g_ascii_string_to_unsigned(dash ? g_strstrip(dash + 1) : range, 10, first, G_MAXUINT32,
					&last, NULL))
		return fail(error,
			    "between brackets go numbers and rising ranges, as in node[01-16,20]");
	if (last - first >= MAX_HOSTS)
		return fail(error, "the list has more names than the limit of %u", MAX_HOSTS);
	for (guint64 number = first; number <= last; number++) {
		g_autofree char *done =
			g_strdup_printf("%s%0*u", prefix, (int)strlen(range), (unsigned)number);

		if (!expand(done, rest, names, error))
			return false;
	}
	return true;
}

static bool expand(const char *done, const char *rest, GPtrArray *names, GError **error)
{
	size_t plain = strcspn(rest, "[]");
	g_autofree char *prefix = g_strdup_printf("%s%.*s", done, (int)plain, rest);
	const char *close = strchr(rest + plain, ']');

	if (strlen(prefix) > MAX_NAME_LENGTH)
		return fail(error, "a name is longer than %u characters", MAX_NAME_LENGTH);
	if (!rest[plain]) {
		g_ptr_array_add(names, g_steal_pointer(&prefix));
		return names->len <= MAX_HOSTS ||
		       fail(error, "the list has more names than the limit of %u", MAX_HOSTS);
	}
	if (!close || close <= rest + plain + 1)
		return fail(error, "a bracket is empty or has no partner");

	g_autofree char *inside = g_strndup(rest + plain + 1, close - (rest + plain + 1));
	g_auto(GStrv) ranges = g_strsplit(inside, ",", -1);

	for (char **range = ranges; *range; range++)
		if (!expand_range(prefix, *range, close + 1, names, error))
			return false;
	return true;
}

bool host_list_expand(const char *list, GPtrArray *names, GError **error)
{
	guint before = names->len;

	for (const char *start = list, *end; *start; start = end + (*end != '\0')) {
		for (end = start; *end && !strchr(", \t\n", *end); end++)
			if (*end == '[' && strchr(end, ']'))
				end = strchr(end, ']');

		g_autofree char *item = g_strndup(start, end - start);

		if (*item && !expand("", item, names, error))
			return false;
	}
	return names->len > before || fail(error, "the list is empty");
}
