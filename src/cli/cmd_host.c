/* ibvet host */
#include "base/error.h"
#include "cli/commands.h"
#include "report/host.h"
#include "run/verdict.h"

int cmd_host(const struct options *options, GError **error)
{
	g_autofree char *sys = g_build_filename(options->sysroot, "sys/class", NULL);

	if (!g_file_test(sys, G_FILE_TEST_IS_DIR)) {
		fail(error, "%s is missing: sysfs is not mounted or copied there", sys);
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(HostFacts) host = host_read(options->sysroot);
	g_autoptr(GPtrArray) findings = host_check_alone(host, options->settings.rules);
	struct text_style style = terminal_style(stdout);

	triage_alone(findings, options->settings.rules);
	if (format_is(options, "json"))
		write_subject_json(stdout, findings, "host", host_to_json(host));
	else if (print_as_data(options, &host_ports_table, host))
		print_findings(stderr, findings);
	else if (!options->quiet || findings_verdict(findings))
		write_host(stdout, host, findings, style);
	return findings_verdict(findings);
}
