/* What a device holds beyond its links: a switch's chassis, virtual ports, congestion control. */
#pragma once

#include "registers.h"

static inline const struct equipment *equipment_of(const struct port *port)
{
	return &fabric->equipment[port->equipment];
}

/* In chassis.c. Each finds its register zeroed, but for the index fields. */
enum register_status read_msgi(uint8_t *reg, struct port *target);
enum register_status read_msps(uint8_t *reg, struct port *target);
enum register_status read_mfcr(uint8_t *reg, struct port *target);
enum register_status read_mfsm(uint8_t *reg, struct port *target);
enum register_status read_mfsl(uint8_t *reg, struct port *target);
enum register_status read_mfnr(uint8_t *reg, struct port *target);
enum register_status read_fore(uint8_t *reg, struct port *target);
enum register_status read_mtcap(uint8_t *reg, struct port *target);
enum register_status read_mvcap(uint8_t *reg, struct port *target);
enum register_status read_mvcr(uint8_t *reg, struct port *target);
/* MTMP, for a sensor that is neither the chip's nor a module's. */
enum register_status read_board_sensor(uint8_t *reg, struct port *target, unsigned sensor);

/* These fill in a copy of the request, and return the MAD's status. */
bool is_vport_smp(const struct packet *request);
int vport_answer(struct packet *reply, int method, struct port *target);
int congestion_answer(struct packet *reply, int method, struct port *target);
