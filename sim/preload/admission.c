#include "admission.h"

#include "phy.h"

static uint64_t demanded_key(const struct packet *request, const struct port *end_port)
{
	if (is_smp(request))
		return end_port->m_key;
	if (class_of(request) == CLASS_MLNX)
		return end_port->vs_key;
	if (class_of(request) == CLASS_PERF)
		return end_port->pm_key;
	return class_of(request) == CLASS_CONGESTION ? end_port->cc_key : 0;
}

/* All classes have their key where an SMP has the M_Key. */
bool has_wrong_key(const struct packet *request, struct port *end_port)
{
	uint64_t key = demanded_key(request, end_port);

	if (!key || run->is_manager || key == get_be(request->mad + MAD_M_KEY, 8))
		return false;
	__atomic_add_fetch(&end_port->key_violations, 1, __ATOMIC_RELAXED);
	__atomic_add_fetch(&run->violations, 1, __ATOMIC_RELAXED);
	return true;
}

bool is_busy(const struct packet *request, struct port *target)
{
	struct port *node = target - target->number;

	if (run->is_manager || (class_of(request) != CLASS_PERF && class_of(request) != CLASS_MLNX))
		return false;
	if (node->busy_ms) {
		node->busy_until = fabric_age() + node->busy_ms / 1e3;
		node->busy_ms = 0;
	}
	return node->busy_until > 0 && fabric_age() < node->busy_until;
}
