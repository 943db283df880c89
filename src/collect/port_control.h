#pragma once

/* Changes one port of a finished snapshot. Nothing else sends a subnet management Set. */

#include "collect/collect.h"
#include "mad/subnet.h"

struct port_control;

/*
 * Prepares to change `port`. Queries avoid the port's own link if there is another route. Free the
 * result with port_control_free().
 */
struct port_control *port_control_new(struct transport *transport,
				      const struct collect_options *options, struct fabric *fabric,
				      uint32_t port);
void port_control_free(struct port_control *control);
typedef struct port_control PortControl;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PortControl, port_control_free)

/*
 * Reads the port's present state, FDR10 included. Fails if another device answers in the node's
 * place.
 */
bool port_control_read(struct port_control *control, struct port *port, GError **error);

/*
 * Sends the Set; call port_control_read() first. Fails if the port is seen not to have taken it. No
 * reply is not a failure, since the link may just have gone down.
 */
bool port_control_set(struct port_control *control, struct port_setting setting, GError **error);

/*
 * After a Set: reads the port until it is disabled or Active, as the case may be, for at most
 * `patience_us` or until the options' `progress` says no. Returns whether the last read worked.
 */
bool port_control_await(struct port_control *control, int64_t patience_us, struct port *port);
