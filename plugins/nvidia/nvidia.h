#pragma once

/* NVIDIA (Mellanox) devices: nvidia.c asks, the decoders set values, checks.c judges. */

#include "shared.h"

enum {
	MOST_LANES = 8,
	MOST_BINS = 21,
	BER_KINDS = 3,
};

/* Which of its module's lanes each lane of a port uses. */
struct lane_map {
	uint8_t width; /* 0 if unknown */
	uint8_t rx[MOST_LANES], tx[MOST_LANES];
};

/* The fewest bad symbols that each bin of a port's FEC histogram counts. */
struct bins {
	uint8_t count; /* 0 if it has no histogram that can be used */
	uint8_t low[MOST_BINS];
};

/* As BERConfig codes them. */
struct ber_thresholds {
	uint16_t warning, error;
};

struct lane_name {
	char text[32];
};

/* "rx_power_mw_lane1" for lane 0: users count from 1, as the modules' standards do. */
static inline struct lane_name lane_name(const char *name, unsigned lane)
{
	struct lane_name out;

	snprintf(out.text, sizeof(out.text), "%s_lane%u", name, lane + 1);
	return out;
}

/* `mad` is a whole reply that has the firmware block from byte 64. */
void decode_firmware(struct ibvet_scan *scan, uint32_t port, const uint8_t *mad);
void ask_firmware_by_smp(struct ibvet_scan *scan, uint32_t port);
/* `mad` is the whole reply. Returns whether the device's registers can be read. */
bool decode_general_info(struct ibvet_scan *scan, uint32_t port, const uint8_t *mad);

/* `reg` is the first 220 bytes of a register. */
void decode_chip_temperature(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg);
void decode_error_rates(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg);
void decode_link_down(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg);
void decode_label(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg);
struct lane_map decode_lane_map(const uint8_t *reg);
void decode_module(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg,
		   const struct lane_map *map);
struct bins decode_bins(const uint8_t *reg);
void decode_histogram(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg,
		      const struct bins *bins);

/* Asks a switch only if the rules leave the limits of one of its links to it. */
void ask_ber_limits(struct ibvet_scan *scan, const struct ibvet_node *node);
/* `codes` are for the raw, the effective and the symbol rate. */
void decode_ber_limits(struct ibvet_scan *scan, uint32_t port,
		       const struct ber_thresholds codes[BER_KINDS]);

extern const struct ibvet_check *const nvidia_checks[];
void check_ports(struct ibvet_scan *scan);

/* 0 unless the port is a plane of an adapter, whose registers tell of all its planes at once. */
static inline uint32_t adapter_plane(struct ibvet_scan *scan, const struct ibvet_port *port)
{
	return port->plane && ibvet_node_at(scan, port->node).type != IBVET_SWITCH ? port->plane
										   : 0;
}
