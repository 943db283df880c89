#include "ibdiagnet/scope.h"

#include "base/error.h"
#include "base/text_file.h"

#include <string.h>

struct scope_line {
	const char *path;
	unsigned number;
	bool excludes;
	enum node_type type; /* all of this type, or 0 for the node or port with `guid` */
	uint64_t guid;
	bool has_ports, ports[MAX_PORT_NUMBER + 1];
};

GArray *port_scope_new(void)
{
	return g_array_new(false, false, sizeof(struct scope_line));
}

static bool parse_ports(const char *text, struct scope_line *line, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, "/", -1);
	guint64 number;

	line->has_ports = true;
	for (char **word = words; *word; word++) {
		if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, MAX_PORT_NUMBER, &number,
						NULL))
			return fail(error, "'%.40s' is not a port number", *word);
		line->ports[number] = true;
	}
	return *words || fail(error, "no port follows the @");
}

static bool parse_line(char *text, struct scope_line *line, GError **error)
{
	static const char *const groups[] = { [NODE_ADAPTER] = "ALL_CAS",
					      [NODE_SWITCH] = "ALL_SWITCHES",
					      [NODE_ROUTER] = "ALL_ROUTERS" };
	char *at = strchr(text, '@');

	for (enum node_type type = NODE_ADAPTER; type <= NODE_ROUTER; type++)
		if (!g_ascii_strcasecmp(text, groups[type])) {
			line->type = type;
			return true;
		}
	if (at)
		*at = '\0';
	if (g_ascii_strncasecmp(text, "0x", 2) ||
	    !g_ascii_string_to_unsigned(g_strchomp(text + 2), 16, 1, G_MAXUINT64, &line->guid,
					NULL))
		return fail(error,
			    "'%.40s' is not 0xGUID, 0xGUID@PORT/PORT, ALL_SWITCHES, ALL_CAS or "
			    "ALL_ROUTERS",
			    text);
	return !at || parse_ports(at + 1, line, error);
}

static bool parse_version(char *version, GError **error)
{
	return !strcmp(g_strchug(version), "1.0") ||
	       fail(error, "only version 1.0 is known, not '%.40s'", version);
}

bool port_scope_parse(GArray *scope, const char *path, char *text, bool excludes, GError **error)
{
	static const char version[] = "version:";
	struct lines lines = { text, 0 };
	guint earlier = scope->len;

	for (char *words; (words = lines_next(&lines));) {
		struct scope_line line = { .path = path,
					   .number = lines.number,
					   .excludes = excludes };

		words[strcspn(words, "#")] = '\0';
		if (!*g_strstrip(words))
			continue;
		if (!g_ascii_strncasecmp(words, version, strlen(version)))
			parse_version(words + strlen(version), error);
		else if (parse_line(words, &line, error))
			g_array_append_val(scope, line);
		if (*error) {
			g_prefix_error(error, "%s: line %u: ", path, lines.number);
			return false;
		}
	}
	return excludes || scope->len > earlier || fail(error, "%s names no node", path);
}

/* For a port that has the line's GUID, if the line has one. */
static bool names_port(const struct scope_line *line, const struct fabric *fabric, uint32_t port)
{
	enum node_type type = node_of(fabric, port)->type;

	if (line->type)
		return line->type == (type == NODE_AGGREGATION ? NODE_ADAPTER : type);
	return !line->has_ports || line->ports[port_at(fabric, port)->number];
}

/* From each node's or port's GUID to a list of ports, since a scope may name every host. */
static GHashTable *index_ports(const struct fabric *fabric)
{
	GHashTable *ports = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
						  (GDestroyNotify)g_array_unref);

	for_each_port(fabric, port) {
		uint64_t *guids[] = { &node_of(fabric, port)->guid,
				      &port_at(fabric, end_port_of(fabric, port))->guid };

		for (size_t i = 0; i < G_N_ELEMENTS(guids); i++) {
			if (!g_hash_table_contains(ports, guids[i]))
				g_hash_table_insert(ports, guids[i],
						    g_array_new(false, false, sizeof(port)));
			g_array_append_val(g_hash_table_lookup(ports, guids[i]), port);
		}
	}
	return ports;
}

static void warn_of_absence(const struct scope_line *line, struct dump *dump)
{
	g_autofree char *path = printable_text(line->path, strlen(line->path));

	dump_add_event(
		dump, STEP_DISCOVER,
		(struct event){ SEVERITY_WARNING, ABOUT_CLUSTER, NONE, "SCOPE_NOT_FOUND",
				dump_printf(dump, "%s: line %u: the fabric has no such %s", path,
					    line->number, line->has_ports ? "port" : "node"),
				NULL });
}

static void apply_line(const struct scope_line *line, GHashTable *index, struct dump *dump)
{
	const GArray *named = line->type ? NULL : g_hash_table_lookup(index, &line->guid);
	guint count = line->type ? dump->fabric->ports->len : named ? named->len : 0;
	bool fits = line->type;

	for (guint i = 0; i < count; i++) {
		uint32_t port = named ? g_array_index(named, uint32_t, i) : i;

		if (names_port(line, dump->fabric, port)) {
			dump->in_scope[port] = !line->excludes;
			fits = true;
		}
	}
	if (!fits)
		warn_of_absence(line, dump);
}

void port_scope_apply(const GArray *scope, struct dump *dump)
{
	const struct scope_line *lines = (const struct scope_line *)scope->data;
	g_autoptr(GHashTable) index = scope->len ? index_ports(dump->fabric) : NULL;
	bool includes = false;

	for (guint i = 0; i < scope->len; i++)
		includes |= !lines[i].excludes;
	memset(dump->in_scope, !includes, dump->fabric->ports->len);
	dump->has_scope = scope->len;
	/* What is excluded stays so, in whichever order the files were given. */
	for (int excludes = 0; excludes < 2; excludes++)
		for (guint i = 0; i < scope->len; i++)
			if (lines[i].excludes == excludes)
				apply_line(&lines[i], index, dump);
}
