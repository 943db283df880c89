#include "check/check.h"

void check_everything(const struct run *run, GPtrArray *findings)
{
	static check_family *const families[] = { check_reach,	       check_links,
						  check_rates,	       check_counters,
						  check_identities,    check_managers,
						  check_firmware,      check_routes,
						  check_credit_loops,  check_adaptive_routing,
						  check_multicast,     check_partitions,
						  check_uplinks,       check_rails,
						  check_devices,       check_cabling,
						  check_missing_links, check_missing_rails,
						  check_silence,       check_scope };

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
		families[i](run, findings);
}
