/* Virtual ports. Source: iba/ib_types.h in NVIDIA's OpenSM 5.24, but for the modifiers. */
#include <string.h>

#include "equipment.h"

enum {
	SMP_VIRTUALIZATION_INFO = 0xffb0,
	SMP_VPORT_INFO = 0xffb1,
	SMP_VPORT_STATES = 0xffb3,
	STATE_DOWN = 1
};

bool is_vport_smp(const struct packet *request)
{
	int id = attribute_of(request);

	return is_smp(request) &&
	       (id == SMP_VIRTUALIZATION_INFO || id == SMP_VPORT_INFO || id == SMP_VPORT_STATES);
}

static int state_of(const struct vport *vport)
{
	return vport->state ? vport->state : STATE_DOWN;
}

static void fill_vport_info(uint8_t *data, const struct vport *vport)
{
	data[0] = state_of(vport) << 4 | vport->needs_lid << 2;
	put_be(data + 8, 2, vport->lid);
	put_be(data + 10, 2, vport->lid_of);
	put_be(data + 12, 8, vport->guid);
}

int vport_answer(struct packet *reply, int method, struct port *target)
{
	const struct equipment *equipment = equipment_of(target);
	const struct vport *vports = equipment->vports;
	uint8_t *data = reply->mad + MAD_DATA;
	uint32_t modifier = get_be(reply->mad + MAD_MODIFIER, 4);

	if (method != METHOD_GET || !vports[0].state)
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	memset(data, 0, SMP_DATA_SIZE);
	switch (attribute_of(reply)) {
	case SMP_VIRTUALIZATION_INFO:
		put_be(data, 2, VPORTS);
		for (int index = 0; index < VPORTS; index++)
			if (vports[index].state)
				put_be(data + 2, 2, index);
		data[4] = 0x80;
		return 0;
	case SMP_VPORT_STATES:
		for (int index = 0; index < VPORTS; index++)
			data[index / 2] |= state_of(&vports[index]) << (index % 2 ? 0 : 4);
		return modifier ? STATUS_BAD_VALUE : 0;
	default:
		if (modifier >> 16 >= VPORTS)
			return STATUS_BAD_VALUE;
		fill_vport_info(data, &vports[equipment->ignores_vport_index ? 0 : modifier >> 16]);
		return 0;
	}
}
