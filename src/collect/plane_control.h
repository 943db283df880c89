#pragma once

/* As port_control.h, for all planes of a port at once. Any other port is its own only plane. */

#include "collect/port_control.h"

struct plane_control;

/* The snapshot may be joined. It must outlive the result. */
struct plane_control *plane_control_new(struct transport *transport,
					const struct collect_options *options,
					const struct fabric *fabric, uint32_t port);
void plane_control_free(struct plane_control *control);
typedef struct plane_control PlaneControl;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlaneControl, plane_control_free)

/*
 * These give the planes as one port, with the lanes of all that are up. Where the planes differ,
 * that has the state of one that is not yet as `physical_state` or the setting would make it.
 */
bool plane_control_read(struct plane_control *control, unsigned physical_state, struct port *port,
			GError **error);
bool plane_control_set(struct plane_control *control, struct port_setting setting, GError **error);
bool plane_control_await(struct plane_control *control, int64_t patience_us, struct port *port);
