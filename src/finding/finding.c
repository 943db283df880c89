#include "finding/finding.h"

static void evidence_clear(void *evidence)
{
	g_free(((struct evidence *)evidence)->text);
}

void finding_free(struct finding *finding)
{
	if (!finding)
		return;
	g_free(finding->message);
	g_free(finding->action);
	g_free(finding->plural);
	g_free(finding->waiver);
	g_array_unref(finding->ends);
	g_array_unref(finding->evidence);
	g_ptr_array_unref(finding->related);
	g_free(finding);
}

GPtrArray *findings_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
}

#define REPLACE_FORMATTED(field, format)                       \
	do {                                                   \
		va_list args;                                  \
		va_start(args, format);                        \
		char *text = g_strdup_vprintf((format), args); \
		va_end(args);                                  \
		g_free(field);                                 \
		(field) = text;                                \
	} while (0)

struct finding *finding_add(GPtrArray *findings, enum check_id check, enum severity severity,
			    const char *message, ...)
{
	struct finding *finding = finding_add_for(findings, &checks[check], severity, NULL);

	REPLACE_FORMATTED(finding->message, message);
	return finding;
}

struct finding *finding_add_for(GPtrArray *findings, const struct check *check,
				enum severity severity, const char *message)
{
	struct finding *finding = g_new0(struct finding, 1);

	finding->check = check;
	finding->severity = severity;
	finding->message = g_strdup(message);
	finding->action = g_strdup(finding->check->action);
	finding->ends = g_array_new(false, false, sizeof(uint32_t));
	finding->evidence = g_array_new(false, false, sizeof(struct evidence));
	g_array_set_clear_func(finding->evidence, evidence_clear);
	finding->related = findings_new();
	g_ptr_array_add(findings, finding);
	return finding;
}

void finding_set_action(struct finding *finding, const char *action, ...)
{
	REPLACE_FORMATTED(finding->action, action);
}

void finding_set_plural(struct finding *finding, const char *plural, ...)
{
	REPLACE_FORMATTED(finding->plural, plural);
}

void finding_add_end(struct finding *finding, uint32_t port)
{
	g_array_append_val(finding->ends, port);
}

void finding_add_link(struct finding *finding, const struct fabric *fabric, uint32_t port)
{
	finding_add_end(finding, port);
	if (peer_of(fabric, port) != NONE)
		finding_add_end(finding, peer_of(fabric, port));
}

void finding_add_text(struct finding *finding, const char *key, const char *text)
{
	struct evidence evidence = { .key = key, .text = g_strdup(text) };

	g_array_append_val(finding->evidence, evidence);
}

void finding_add_number(struct finding *finding, const char *key, double number)
{
	struct evidence evidence = { .key = key, .number = number };

	g_array_append_val(finding->evidence, evidence);
}

const struct evidence *finding_find_evidence(const struct finding *finding, const char *key)
{
	for (guint i = 0; i < finding->evidence->len; i++)
		if (g_str_equal(finding_evidence(finding, i)->key, key))
			return finding_evidence(finding, i);
	return NULL;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "error" };

	return names[severity];
}

enum severity findings_verdict(const GPtrArray *findings)
{
	enum severity worst = SEVERITY_INFO;

	for (guint i = 0; i < findings->len; i++)
		worst = MAX(worst, ((struct finding *)findings->pdata[i])->severity);
	return worst;
}

unsigned findings_count(const GPtrArray *findings, enum severity severity)
{
	unsigned count = 0;

	for (guint i = 0; i < findings->len; i++)
		count += ((struct finding *)findings->pdata[i])->severity == severity;
	return count;
}

const char *verdict_name(enum severity verdict)
{
	return verdict == SEVERITY_INFO ? "healthy" : severity_name(verdict);
}

bool finding_next_place(const struct finding *finding, const struct fabric *fabric, guint *cursor,
			struct place *place)
{
	if (*cursor >= finding->ends->len)
		return false;
	*place = (struct place){ finding_end(finding, (*cursor)++), NONE };
	if (*cursor < finding->ends->len &&
	    finding_end(finding, *cursor) == peer_of(fabric, place->port))
		place->peer = finding_end(finding, (*cursor)++);
	return true;
}

bool finding_is_about_cable(const struct finding *finding, struct place place)
{
	return place.peer != NONE || finding->check->traits & CHECK_BLAMES_CABLE ||
	       finding->check == &checks[CHECK_LINK_DOWN] ||
	       g_str_has_prefix(finding->check->name, "phy.");
}

struct label finding_id_label(const struct finding *finding)
{
	return label_printf("%08x", finding->id);
}
