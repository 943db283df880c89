#include "watch/events.h"

#include "report/report.h"

static json_object *new_event(struct event_style events, const char *name, int64_t time_us)
{
	json_object *event = json_new_head();

	set_text(event, "event", name);
	set_text(event, "time", time_label(time_us).text);
	if (events.subnet)
		set_text(event, "subnet", events.subnet);
	return event;
}

static json_object *new_scan_event(struct event_style events, const char *name,
				   const struct run *run)
{
	json_object *event = new_event(events, name, run->fabric->time_us);

	set_text(event, "verdict", verdict_name(findings_verdict(run->findings)));
	return event;
}

static struct label line_start(struct event_style events, int64_t time_us)
{
	return events.subnet ? label_printf("%s %s", time_label(time_us).text, events.subnet)
			     : time_label(time_us);
}

/* Takes the event. `finding` and `findings` may be NULL. */
static void print_event(json_object *event, const struct finding *finding,
			const GPtrArray *findings)
{
	struct json_writer writer = { .out = stdout, .on_one_line = true };

	json_begin_object(&writer, NULL);
	json_put_members(&writer, event);
	if (finding)
		json_put_finding(&writer, "finding", finding);
	if (findings)
		json_put_findings(&writer, "findings", findings);
	json_end_object(&writer);
}

void print_first_verdict(struct event_style events, const struct run *run, bool lists_all)
{
	struct text_style style = terminal_style(stdout);

	if (lists_all)
		style.height = 0;
	if (events.as_json)
		print_event(new_scan_event(events, "start", run), NULL, run->findings);
	else
		write_verdict(stdout, run, style);
}

void print_change(struct event_style events, const struct run *run, const struct change *change)
{
	static const char *const names[] = { "new", "changed", "cleared", "merged" };
	const struct told *told = change->told;
	bool was_graded_anew =
		change->kind == CHANGE_CHANGED && change->severity_before != told->severity;

	if (!events.as_json) {
		printf("%s %s %s%s%s %s: %s\n", line_start(events, run->fabric->time_us).text,
		       names[change->kind],
		       was_graded_anew ? severity_name(change->severity_before) : "",
		       was_graded_anew ? " to " : "", severity_name(told->severity),
		       told->check->name, told->headline);
		return;
	}

	json_object *event = new_scan_event(events, names[change->kind], run);

	set_text(event, "summary", told->headline);
	if (change->kind == CHANGE_CHANGED)
		set_text(event, "severity_before", severity_name(change->severity_before));
	if (!change->finding) {
		json_object *gone = set_child(event, "finding", json_object_new_object());

		set_text(gone, "id", id_label(told->id).text);
		set_text(gone, "check", told->check->name);
		set_text(gone, "severity", severity_name(told->severity));
	}
	print_event(event, change->finding, NULL);
}

void print_scan_failed(struct event_style events, const char *cause)
{
	if (!events.as_json) {
		printf("%s cannot scan: %s\n", line_start(events, snapshot_time_us()).text, cause);
		return;
	}

	json_object *event = new_event(events, "failed", snapshot_time_us());

	set_text(event, "summary", cause);
	print_event(event, NULL, NULL);
}

void print_scan_resumed(struct event_style events, const struct run *run)
{
	if (events.as_json)
		print_event(new_scan_event(events, "resumed", run), NULL, NULL);
	else
		printf("%s scanning again\n", line_start(events, run->fabric->time_us).text);
}
