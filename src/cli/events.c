#include "cli/events.h"

#include "base/json_fields.h"

static json_object *new_event(const char *name, int64_t time_us)
{
	json_object *event = json_object_new_object();

	set_number(event, "format", JSON_FORMAT_VERSION);
	set_text(event, "event", name);
	set_text(event, "time", time_label(time_us).text);
	return event;
}

static json_object *new_scan_event(const char *name, const struct report *report)
{
	json_object *event = new_event(name, report->fabric->time_us);

	set_text(event, "verdict", verdict_name(findings_verdict(report->findings)));
	return event;
}

static void print_event(json_object *event)
{
	puts(json_object_to_json_string_ext(event, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(event);
}

/* Reports spread a finding over many lines, so it is read back to be printed on one. */
static json_object *new_plain_findings(const struct fabric *fabric, const GPtrArray *findings)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	write_subject_json(out, &(struct report){ .fabric = fabric, .findings = findings }, "scan",
			   NULL);
	fclose(out);

	g_autoptr(json_object) document = json_tokener_parse(text);

	return json_object_get(get_child(document, "findings", json_type_array));
}

void print_first_verdict(const struct options *options, const struct report *report,
			 const char *folder)
{
	if (!format_is(options, "json")) {
		print_report(options, report, folder);
		return;
	}

	json_object *event = new_scan_event("start", report);

	set_child(event, "findings", new_plain_findings(report->fabric, report->findings));
	print_event(event);
}

static json_object *new_finding(const struct report *report, const struct change *change)
{
	if (change->finding) {
		g_autoptr(GPtrArray) one = g_ptr_array_new();

		g_ptr_array_add(one, (void *)change->finding);

		g_autoptr(json_object) list = new_plain_findings(report->fabric, one);

		return json_object_get(json_object_array_get_idx(list, 0));
	}

	json_object *gone = json_object_new_object();

	set_text(gone, "id", label_printf("%08x", change->entry->id).text);
	set_text(gone, "check", change->entry->check->name);
	set_text(gone, "severity", severity_name(change->entry->severity));
	return gone;
}

void print_change(const struct options *options, const struct report *report,
		  const struct change *change)
{
	static const char *const names[] = { "new", "changed", "cleared", "merged", "expired" };
	const struct entry *entry = change->entry;
	bool was_graded_anew =
		change->kind == CHANGE_CHANGED && change->severity_before != entry->severity;

	if (!format_is(options, "json")) {
		printf("%s %s %s%s%s %s: %s\n", time_label(report->fabric->time_us).text,
		       names[change->kind],
		       was_graded_anew ? severity_name(change->severity_before) : "",
		       was_graded_anew ? " to " : "", severity_name(entry->severity),
		       entry->check->name, entry->headline);
		return;
	}

	json_object *event = new_scan_event(names[change->kind], report);

	set_text(event, "summary", entry->headline);
	if (change->kind == CHANGE_CHANGED)
		set_text(event, "severity_before", severity_name(change->severity_before));
	set_child(event, "finding", new_finding(report, change));
	print_event(event);
}

void print_scan_failed(const struct options *options, const char *cause)
{
	if (!format_is(options, "json")) {
		printf("%s cannot scan: %s\n", time_label(snapshot_time_us()).text, cause);
		return;
	}

	json_object *event = new_event("failed", snapshot_time_us());

	set_text(event, "summary", cause);
	print_event(event);
}

void print_scan_resumed(const struct options *options, const struct report *report)
{
	if (format_is(options, "json"))
		print_event(new_scan_event("resumed", report));
	else
		printf("%s scanning again\n", time_label(report->fabric->time_us).text);
}
