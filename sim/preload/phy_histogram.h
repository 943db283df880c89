/* The FEC histogram: how many blocks had how many bad symbols. */
#pragma once

#include "registers.h"

/* PPCNT's group 0x23. Both need the lock. */
void phy_put_histogram(uint8_t *counters, const struct port *port, double age);
void phy_clear_histogram(struct port *port, double age);

enum register_status read_pphcr(uint8_t *reg, struct port *port);
