#pragma once

/*
 * What a device tells beyond its links. These only set values, which ibvet's own checks judge.
 * Each reading ends with one value that says it is whole, so a lost reply leaves it not checked.
 */

#include "shared.h"

struct numbered_name {
	char text[48];
};

/* "fan3_rpm" */
static inline struct numbered_name numbered(const char *part, unsigned number, const char *what)
{
	struct numbered_name name;

	snprintf(name.text, sizeof(name.text), "%s%u_%s", part, number, what);
	return name;
}

/* In chassis.c, for a switch whose registers can be read. `port` is its port 0. */
void ask_chassis(struct ibvet_scan *scan, uint32_t port);
/* `head` is the register's first word. All other bits stay zero: some reset a sensor's peak. */
void ask_chassis_register(struct ibvet_scan *scan, uint32_t port, uint16_t id, uint32_t head,
			  ibvet_reply_function *on_reply, uint64_t tag);
/* The register in a reply to that. */
const uint8_t *chassis_register(const uint8_t *mad);
/* Sets a field of ASCII text without its padding. It returns false if there is no such text. */
bool set_ascii(struct ibvet_scan *scan, uint32_t port, const char *name, const uint8_t *bytes,
	       size_t size);
size_t ascii_length(const uint8_t *bytes, size_t size);

void ask_fans(struct ibvet_scan *scan, uint32_t port);
void ask_power_supplies(struct ibvet_scan *scan, uint32_t port);

/* Each of these asks all devices that may have them. */
void ask_virtual_ports(struct ibvet_scan *scan);
void ask_congestion_control(struct ibvet_scan *scan);
