/* Whether a job could open a port that is active. */
#include "host/parts.h"

static const struct obstacle {
	enum severity severity;
	const char *reason, *action;
} obstacles[ACCESS_COUNT] = {
	[ACCESS_ROOT_ONLY] = { SEVERITY_WARNING, "only root may open its file in /dev/infiniband",
			       "install rdma-core's udev rules, or run 'chmod 666 "
			       "/dev/infiniband/uverbs*'" },
	[ACCESS_NO_FILE] = { SEVERITY_ERROR, "no job can use it: it has no file in /dev/infiniband",
			     "run 'modprobe ib_uverbs'; if that is loaded, reload the adapter's "
			     "driver while no job runs" },
	[ACCESS_DENIED] = { SEVERITY_ERROR, "this user may not open its file in /dev/infiniband",
			    "let this user read and write /dev/infiniband/uverbs*, as rdma-core's "
			    "udev rules do" },
	/* A job in a container brings its own. */
	[ACCESS_NO_PROVIDER] = { SEVERITY_WARNING, "libibverbs has no provider for it",
				 "install ibverbs-providers, or the vendor's build of rdma-core" },
	[ACCESS_FAILS] = { SEVERITY_ERROR, "no job can use it: the driver refuses to open it",
			   "run 'ibv_devinfo', and look for the driver's reason in dmesg" },
};

void check_port_access(const struct host_input *input, const struct host_port *port,
		       bool is_for_jobs)
{
	const struct obstacle *obstacle = &obstacles[port->access];

	if (!obstacle->reason)
		return;

	g_autofree char *plural = g_strconcat("are active, but for each, ", obstacle->reason, NULL);
	struct finding *finding = host_finding(input, port, CHECK_HOST_PORT,
					       is_for_jobs ? obstacle->severity : SEVERITY_INFO,
					       plural, "is active, but %s", obstacle->reason);

	finding_set_action(finding, "%s", obstacle->action);
	finding_add_text(finding, "access", port_access_name(port->access));
}
