/* ibvet ibdiagnet */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/ibdiagnet_options.h"
#include "mad/local_port.h"

#include <signal.h>

static bool choose_port_by_guid(struct ibdiagnet_options *given, GError **error)
{
	struct wire_settings *wire = &given->options.settings.wire;
	g_autoptr(GArray) ports = local_ports(wire->device, wire->port);

	for (guint i = 0; i < ports->len; i++) {
		const struct local_port *port = &g_array_index(ports, struct local_port, i);

		if (port->guid == given->port_guid) {
			wire->device = g_intern_string(port->device);
			wire->port = port->number;
			return true;
		}
	}
	return fail(error, "no local port%s has the GUID %s; 'ibvet show' lists them",
		    wire->device || wire->port >= 0 ? " that -i and -p name" : "",
		    guid_label(given->port_guid).text);
}

static bool run_request(struct ibdiagnet_options *given, const char *program, char **flags,
			GError **error)
{
	if (given->port_guid && !choose_port_by_guid(given, error))
		return false;

	/* The files come last, and Ctrl-C also ends the reader in "ibdiagnet | tee". */
	signal(SIGPIPE, SIG_IGN);

	return options_finish(&given->options, error) &&
	       ibdiagnet_run(&given->request, program, flags, error);
}

/* The engine's advice names ibvet's own options, and -P means something else here. */
static void respell_advice(GError *error)
{
	GString *message = g_string_new(error->message);

	g_string_replace(message, "-C and -P", "-i and -p", 0);
	g_string_replace(message, "-y or --keys", "--m_key or --security_keys", 0);
	g_string_replace(message, "one, --from FILE", "one, 'ibvet scan --from FILE'", 0);
	g_free(error->message);
	error->message = g_string_free(message, false);
}

int cmd_ibdiagnet(const char *program, char **flags, GError **error)
{
	struct ibdiagnet_options given;

	ibdiagnet_options_init(&given);
	if (ibdiagnet_options_parse(&given, flags, error)) {
		if (given.options.help)
			ibdiagnet_options_write_help(stdout);
		else if (given.version)
			puts("ibvet " IBVET_VERSION);
		else if (!run_request(&given, program, flags, error))
			respell_advice(*error);
		else if (given.options.settings.wire.recorder)
			recorder_finish(given.options.settings.wire.recorder, error);
	}
	ibdiagnet_options_destroy(&given);
	/* Scripts that count these lines, and ignore the exit status, must not pass. */
	if (*error)
		puts("-E- ibvet could not complete the run; standard error says why");
	return *error ? EXIT_COULD_NOT_RUN : 0;
}
