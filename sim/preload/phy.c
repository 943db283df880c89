#include "phy.h"

#include <errno.h>
#include <string.h>

#include "clock.h"

double fabric_age(void)
{
	return (double)now() / SECOND - fabric->powered_at;
}

uint32_t scatter(const struct port *port)
{
	uint32_t mixed = (uint32_t)(port - fabric->ports) * 2654435761U;

	return (mixed ^ mixed >> 15) * 2246822519U >> 16;
}

struct phy *phy_to_change(struct port *port)
{
	if (!port->phy && fabric->phys_used + 1 == TABLE_SIZE) {
		errno = ENOSPC;
		give_up("too many ports have had their physical counters cleared");
	}
	if (!port->phy)
		port->phy = ++fabric->phys_used;
	return &fabric->phys[port->phy];
}

enum fec phy_fec(const struct port *port)
{
	if (!port->peer)
		return FEC_NONE;
	if (phy_of(port)->fec != FEC_OF_SPEED)
		return phy_of(port)->fec;
	return port->speed >= HDR ? FEC_RS544 : port->speed == EDR ? FEC_RS : FEC_NONE;
}

/* PAM4 lanes always have errors to correct. Without correction, a healthy link has none. */
static double healthy_raw_ber(const struct port *port)
{
	double scale = port->speed >= NDR ? 1e-8 : port->speed == HDR ? 1e-9 : 1e-14;

	return phy_fec(port) == FEC_NONE ? 0 : scale * (1.5 + scatter(port) % 8);
}

struct bit_errors phy_bit_errors(const struct port *port, double age)
{
	const struct phy *phy = phy_of(port);
	struct bit_errors errors = { .seconds = age - phy->cleared_at };
	int lanes = port->lanes < LANES ? port->lanes : LANES;

	if (!port->peer)
		return errors;
	errors.bits = errors.seconds * port->gbps * 1e9;
	for (int kind = 0; kind < ERROR_KINDS; kind++)
		errors.count[kind] = drift_at(&phy->errors[kind], age);

	double planted = errors.count[RAW], healthy = errors.bits * healthy_raw_ber(port);

	errors.count[RAW] += healthy;
	for (int lane = 0; lane < lanes; lane++)
		errors.raw_of_lane[lane] = (phy->bad_lane ? healthy : errors.count[RAW]) / lanes;
	if (phy->bad_lane)
		errors.raw_of_lane[phy->bad_lane - 1] += planted;
	return errors;
}

void phy_clear_bit_errors(struct port *port, double age)
{
	struct phy *phy = phy_to_change(port);

	phy->cleared_at = age;
	for (int kind = 0; kind < ERROR_KINDS; kind++) {
		phy->errors[kind].base = 0;
		phy->errors[kind].since = age;
	}
}

bool phy_offers_smp(const struct port *port, const struct packet *request)
{
	return attribute_of(request) == SMP_PORT_INFO_EXTENDED && !run->is_manager &&
	       method_of(request) == METHOD_GET && chip_of(port)->fec_layout != LAYOUT_NONE;
}

/* rdma-core, libibmad/iba_types.h: ib_port_info_ext_t. A mode's bit is 1 << its number. */
static void fill_port_info_extended(const struct port *port, uint8_t *data)
{
	static const uint16_t modes_of_speed[] = { 0x03, 0x0d, 0x1c, 0x10 }; /* FDR to NDR */

	memset(data, 0, SMP_DATA_SIZE);
	data[3] = 1; /* IsFECModeSupported */
	data[5] = phy_fec(port) - FEC_NONE;
	for (size_t i = 0; i < sizeof(modes_of_speed) / sizeof(*modes_of_speed); i++) {
		put_be(data + 6 + 4 * i, 2, modes_of_speed[i]);
		put_be(data + 8 + 4 * i, 2, modes_of_speed[i]);
	}
}

void phy_amend_smp(const struct port *port, int attribute, uint8_t data[SMP_DATA_SIZE])
{
	if (attribute == SMP_PORT_INFO_EXTENDED)
		fill_port_info_extended(port, data);
	if (attribute != SMP_PORT_INFO || (port->on_switch && port->number))
		return;
	data[21] |= 0x10; /* CapabilityMask: IsVendorClassSupported */
	if (chip_of(port)->fec_layout != LAYOUT_NONE)
		data[61] |= 0x02; /* CapabilityMask2: IsPortInfoExtendedSupported */
}
