#include "fabric/counters.h"

#include <glib.h>

const struct counter_info counter_infos[COUNTER_COUNT] = {
	{ "symbol_errors", "SymbolErrorCounter", "symbol_error_counter", CAUSE_CABLE },
	{ "link_error_recovery", "LinkErrorRecoveryCounter", "link_error_recovery_counter",
	  CAUSE_CABLE },
	{ "link_downed", "LinkDownedCounter", "link_down_counter", CAUSE_LINK_DROP },
	{ "rcv_errors", "PortRcvErrors", "port_rcv_errors", CAUSE_CABLE },
	{ "rcv_remote_physical_errors", "PortRcvRemotePhysicalErrors",
	  "port_rcv_remote_physical_errors", CAUSE_UPSTREAM },
	{ "rcv_switch_relay_errors", "PortRcvSwitchRelayErrors", "port_rcv_switch_relay_errors",
	  CAUSE_DISCARD },
	{ "xmit_discards", "PortXmitDiscards", "port_xmit_discard", CAUSE_DISCARD },
	{ "xmit_constraint_errors", "PortXmitConstraintErrors", "port_xmit_constraint_errors",
	  CAUSE_PARTITION },
	{ "rcv_constraint_errors", "PortRcvConstraintErrors", "port_rcv_constraint_errors",
	  CAUSE_PARTITION },
	{ "local_link_integrity_errors", "LocalLinkIntegrityErrors", "local_link_integrity_errors",
	  CAUSE_CABLE },
	{ "excessive_buffer_overruns", "ExcessiveBufferOverrunErrors", "excessive_buffer_errors",
	  CAUSE_CABLE },
	{ "vl15_dropped", "VL15Dropped", "vl15_dropped", CAUSE_MANAGEMENT },
	{ "qp1_dropped", "QP1Dropped", "qp1_dropped", CAUSE_MANAGEMENT },
	{ "xmit_wait", "PortXmitWait", "port_xmit_wait", CAUSE_CONGESTION },
	{ "xmit_bytes", "PortXmitData", "port_xmit_data", CAUSE_TRAFFIC },
	{ "rcv_bytes", "PortRcvData", "port_rcv_data", CAUSE_TRAFFIC },
	{ "xmit_packets", "PortXmitPkts", "port_xmit_pkts", CAUSE_TRAFFIC },
	{ "rcv_packets", "PortRcvPkts", "port_rcv_pkts", CAUSE_TRAFFIC },
	{ "unicast_xmit_packets", "PortUnicastXmitPkts", "port_unicast_xmit_pkts", CAUSE_TRAFFIC },
	{ "unicast_rcv_packets", "PortUnicastRcvPkts", "port_unicast_rcv_pkts", CAUSE_TRAFFIC },
	{ "multicast_xmit_packets", "PortMulticastXmitPkts", "port_multicast_xmit_pkts",
	  CAUSE_TRAFFIC },
	{ "multicast_rcv_packets", "PortMulticastRcvPkts", "port_multicast_rcv_pkts",
	  CAUSE_TRAFFIC },
};

enum counter counter_from_name(const char *name)
{
	for_each_counter(counter, COUNTER_COUNT) {
		const struct counter_info *info = &counter_infos[counter];

		if (!g_ascii_strcasecmp(name, info->name) ||
		    !g_ascii_strcasecmp(name, info->standard_name) ||
		    !g_ascii_strcasecmp(name, info->ibdiagnet_name))
			return counter;
	}
	return COUNTER_COUNT;
}

const char *reading_name(enum reading reading)
{
	static const char *const names[READING_COUNT] = {
		"not_asked", "ok", "unsupported", "unanswered", "no_lid", "shared_lid",
	};

	return names[reading];
}
