#include "collect/plane_control.h"

#include "fabric/joined.h"

struct plane_control {
	struct fabric apart;
	unsigned count, physical_state;
	struct port_control *controls[MAX_PLANES];
	struct port ports[MAX_PLANES]; /* as last read */
};

struct plane_control *plane_control_new(struct transport *transport,
					const struct collect_options *options,
					const struct fabric *fabric, uint32_t port)
{
	struct plane_control *control = g_new0(struct plane_control, 1);

	control->apart = fabric_apart(fabric);
	for_each_plane(&control->apart, port, plane)
		control->controls[control->count++] =
			port_control_new(transport, options, &control->apart, plane);
	return control;
}

void plane_control_free(struct plane_control *control)
{
	for (unsigned i = 0; i < control->count; i++)
		port_control_free(control->controls[i]);
	g_free(control);
}

/* A plane that the change has yet to reach tells most, and then one that is up. */
static int weight_of(const struct plane_control *control, const struct port *plane)
{
	bool is_pending = (plane->physical_state == PHYSICAL_DISABLED) !=
			  (control->physical_state == PHYSICAL_DISABLED);

	return 2 * is_pending + port_is_up(plane);
}

static struct port as_one(const struct plane_control *control)
{
	struct port whole = control->ports[0];
	unsigned lanes = 0;

	for (unsigned i = 0; i < control->count; i++) {
		const struct port *plane = &control->ports[i];

		lanes += port_is_up(plane) ? plane->rate.lanes : 0;
		if (weight_of(control, plane) > weight_of(control, &whole))
			whole = *plane;
	}
	if (lanes)
		whole.rate.lanes = lanes;
	return whole;
}

bool plane_control_read(struct plane_control *control, unsigned physical_state, struct port *port,
			GError **error)
{
	control->physical_state = physical_state;
	for (unsigned i = 0; i < control->count; i++)
		if (!port_control_read(control->controls[i], &control->ports[i], error))
			return false;
	*port = as_one(control);
	return true;
}

/* From the last, since the first may be the way that the Sets take. */
bool plane_control_set(struct plane_control *control, struct port_setting setting, GError **error)
{
	bool only_enables = setting.physical_state != PHYSICAL_DISABLED &&
			    as_one(control).physical_state == PHYSICAL_DISABLED;

	for (unsigned i = control->count; i--;)
		if ((!only_enables || control->ports[i].physical_state == PHYSICAL_DISABLED) &&
		    !port_control_set(control->controls[i], setting, error))
			return false;
	return true;
}

bool plane_control_await(struct plane_control *control, int64_t patience_us, struct port *port)
{
	int64_t end_us = g_get_monotonic_time() + patience_us;

	for (unsigned i = 0; i < control->count; i++)
		if (!port_control_await(control->controls[i],
					i ? end_us - g_get_monotonic_time() : patience_us,
					&control->ports[i]))
			return false;
	*port = as_one(control);
	return true;
}
