/*
 * A switch's own limits for bit error rates: ib_ber_config_t in iba/ib_types.h of NVIDIA's OpenSM
 * 5.24 (BSD licence). That header leaves open the sign of the exponent, and its masks for the
 * modifier contradict its shifts. So the answers are used only if they make sense together.
 */
#include "bytes.h"
#include "nvidia.h"

enum {
	BER_CONFIG = 0xff72,
	KIND_SHIFT = 8,
	ERROR_OFFSET = 64 + 14,
	WARNING_OFFSET = 64 + 18,
	LARGEST_EXPONENT = 17,
	/* The query's tag holds both thresholds of each kind that has been read. */
	CODE_BITS = 12,
	CODE_MASK = (1 << CODE_BITS) - 1,
};

#define DEFAULT_THRESHOLDS (1U << 31)

/* In the order of the modifier. A sound PAM4 link has a raw rate of up to 1e-6. */
static const struct kind {
	const char *name;
	double lowest, highest;
} kinds[BER_KINDS] = {
	{ "raw_ber", 1e-6, 1e-2 },
	{ "effective_ber", 1e-17, 1e-6 },
	{ "symbol_ber", 1e-17, 1e-6 },
};

/* NaN for what is no digit with a power of ten. */
static double rate_of(unsigned code)
{
	unsigned mantissa = code >> 8, exponent = code & 0xff;

	return mantissa >= 1 && mantissa <= 9 && exponent <= LARGEST_EXPONENT
		       ? mantissa / pow(10, exponent)
		       : NAN;
}

void decode_ber_limits(struct ibvet_scan *scan, uint32_t port,
		       const struct ber_thresholds codes[BER_KINDS])
{
	char name[40];

	for (unsigned i = 0; i < BER_KINDS; i++) {
		double warning = rate_of(codes[i].warning), error = rate_of(codes[i].error);

		if (!(kinds[i].lowest <= warning && warning <= error && error <= kinds[i].highest))
			return;
	}
	/* Each repair leaves fewer errors. A device that ignored the kind would give one answer. */
	if (rate_of(codes[0].warning) <= rate_of(codes[1].warning) ||
	    rate_of(codes[1].warning) < rate_of(codes[2].warning))
		return;
	for (unsigned i = 0; i < BER_KINDS; i++) {
		snprintf(name, sizeof(name), "%s_warning_limit", kinds[i].name);
		scan->api->set_real(scan, port, name, rate_of(codes[i].warning));
		snprintf(name, sizeof(name), "%s_error_limit", kinds[i].name);
		scan->api->set_real(scan, port, name, rate_of(codes[i].error));
	}
}

static ibvet_reply_function on_thresholds;

static void ask_kind(struct ibvet_scan *scan, uint32_t port, unsigned kind, uint64_t so_far)
{
	scan->api->ask(scan, &(struct ibvet_query){
				     .size = sizeof(struct ibvet_query),
				     .port = port,
				     .management_class = IBVET_CLASS_SMP,
				     .attribute = BER_CONFIG,
				     .modifier = DEFAULT_THRESHOLDS | kind << KIND_SHIFT,
				     .variant = kind,
				     .on_reply = on_thresholds,
				     .tag = so_far,
			     });
}

static void on_thresholds(struct ibvet_scan *scan, const struct ibvet_query *query,
			  enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (!mad)
		return;

	struct ber_thresholds codes[BER_KINDS], read = { be16_at(mad, WARNING_OFFSET) & CODE_MASK,
							 be16_at(mad, ERROR_OFFSET) & CODE_MASK };
	uint64_t tag = query->tag;

	if (query->variant + 1 < BER_KINDS) {
		ask_kind(scan, query->port, query->variant + 1,
			 (tag << CODE_BITS | read.warning) << CODE_BITS | read.error);
		return;
	}
	codes[BER_KINDS - 1] = read;
	for (unsigned kind = BER_KINDS - 1; kind--; tag >>= 2 * CODE_BITS)
		codes[kind] =
			(struct ber_thresholds){ tag >> CODE_BITS & CODE_MASK, tag & CODE_MASK };
	decode_ber_limits(scan, query->port, codes);
}

void ask_ber_limits(struct ibvet_scan *scan, const struct ibvet_node *node)
{
	for (uint32_t number = 1; node->type == IBVET_SWITCH && number <= node->port_count;
	     number++) {
		struct ibvet_port port = ibvet_port_at(scan, node->first_port + number);

		for (unsigned i = 0; port.is_up && i < BER_KINDS; i++)
			if (leaves_limit_to_device(scan, &port, kinds[i].name)) {
				ask_kind(scan, node->first_port, 0, 0);
				return;
			}
	}
}
