#pragma once

/* Which of this machine's ports lead to a fabric that jobs use. */

#include "fabric/fabric.h"
#include "mad/local_port.h"

/* As local_port_open(), but it takes an NVSwitch's bridge only if `device` names it. */
struct transport *own_port_open(const char *device, int number, GError **error);
/*
 * Those of local_ports() that may each be on a subnet of their own: physical InfiniBand ports with
 * a link. The caller frees the array.
 */
GArray *own_subnet_ports(const char *device, int number);
/* Subnets share prefixes and LIDs, so only finding a port in a scan tells that it is on that one.
 */
bool fabric_has_port_guid(const struct fabric *fabric, uint64_t guid);
/* Says so if some of this machine's ports are not on the subnet that was scanned. */
void tell_of_other_subnets(const struct fabric *fabric);
