/* ARInfo's layout is ib_ar_info_t in iba/ib_types.h of NVIDIA's OpenSM 5.24 (BSD licence). */
#include "fabric/adaptive.h"

/* Bytes of ARInfo. */
enum {
	MODES = 0,
	SUB_GROUPS = 2,
	FEATURES = 3,
	LEVELS = 8,
	STATIC_TRANSPORTS = 15,
	MORE_CAPABILITIES = 20,
	MORE_FEATURES = 22,
	HASHED_LEVELS = 26,
};

/* Their bits. */
enum {
	MODE_BY_LEVEL = 0x10,
	MODE_CAN_BY_TRANSPORT = 0x20,
	FEATURE_ENABLED = 0x01,
	FEATURE_CAN_RECOVER = 0x08,
	FEATURE_RECOVERS = 0x10,
	CAN_HASH = 0x80,
	CAN_NOTIFY = 0x02,
	HASHES = 0x80,
	NOTIFIES = 0x10,
};

static int levels_at(const uint8_t *info, unsigned offset)
{
	return info[offset] << 8 | info[offset + 1];
}

static int setting_in(const uint8_t *info, enum adaptive_setting setting)
{
	switch (setting) {
	case SETTING_LEVELS:
		return info[MODES] & MODE_BY_LEVEL ? levels_at(info, LEVELS) : UINT16_MAX;
	case SETTING_STATIC_TRANSPORTS:
		return info[MODES] & MODE_CAN_BY_TRANSPORT ? info[STATIC_TRANSPORTS] & 0xf : -1;
	case SETTING_HASHED_LEVELS:
		if (!(info[MORE_CAPABILITIES] & CAN_HASH))
			return -1;
		return info[MORE_FEATURES] & HASHES ? levels_at(info, HASHED_LEVELS) : 0;
	case SETTING_FAST_RECOVERY:
		return info[FEATURES] & FEATURE_CAN_RECOVER ? !!(info[FEATURES] & FEATURE_RECOVERS)
							    : -1;
	case SETTING_FAULT_NOTICES:
		return info[MORE_CAPABILITIES] & CAN_NOTIFY ? !!(info[MORE_FEATURES] & NOTIFIES)
							    : -1;
	default:
		return info[FEATURES] & FEATURE_ENABLED;
	}
}

int adaptive_setting(const struct adaptive_tables *adaptive, enum adaptive_setting setting)
{
	const uint8_t *info = adaptive->info->data;

	if (adaptive->info->len < ADAPTIVE_INFO_SIZE ||
	    (setting != SETTING_ENABLED && !setting_in(info, SETTING_ENABLED)))
		return -1;
	return setting_in(info, setting);
}

static void set_levels(uint8_t *info, unsigned offset, int levels)
{
	info[offset] = (unsigned)levels >> 8;
	info[offset + 1] = levels;
}

void adaptive_encode(uint8_t *info, const int settings[ADAPTIVE_SETTING_COUNT])
{
	info[FEATURES] = (settings[SETTING_ENABLED] > 0 ? FEATURE_ENABLED : 0) |
			 (settings[SETTING_FAST_RECOVERY] >= 0 ? FEATURE_CAN_RECOVER : 0) |
			 (settings[SETTING_FAST_RECOVERY] > 0 ? FEATURE_RECOVERS : 0);
	info[MODES] = MODE_BY_LEVEL |
		      (settings[SETTING_STATIC_TRANSPORTS] >= 0 ? MODE_CAN_BY_TRANSPORT : 0);
	info[STATIC_TRANSPORTS] = settings[SETTING_STATIC_TRANSPORTS] & 0xf;
	info[MORE_CAPABILITIES] = (settings[SETTING_HASHED_LEVELS] >= 0 ? CAN_HASH : 0) |
				  (settings[SETTING_FAULT_NOTICES] >= 0 ? CAN_NOTIFY : 0);
	info[MORE_FEATURES] = (settings[SETTING_HASHED_LEVELS] > 0 ? HASHES : 0) |
			      (settings[SETTING_FAULT_NOTICES] > 0 ? NOTIFIES : 0);
	set_levels(info, LEVELS, settings[SETTING_LEVELS]);
	set_levels(info, HASHED_LEVELS, settings[SETTING_HASHED_LEVELS]);
}

/* That the field counts from 0 is inferred. If it does not, the groups fail their cross-check. */
unsigned adaptive_sub_groups(const struct adaptive_tables *adaptive)
{
	return adaptive->info->len < ADAPTIVE_INFO_SIZE
		       ? 1
		       : (adaptive->info->data[SUB_GROUPS] & 0xf) + 1;
}

void adaptive_set_group(struct adaptive_tables *adaptive, unsigned lid, unsigned group)
{
	static const uint8_t unread[] = { UNREAD_GROUP >> 8, UNREAD_GROUP & 0xff };
	size_t at = 2 * (size_t)lid;

	while (adaptive->lid_groups->len <= at)
		g_byte_array_append(adaptive->lid_groups, unread, sizeof(unread));
	adaptive->lid_groups->data[at] = group >> 8;
	adaptive->lid_groups->data[at + 1] = group;
}

struct port_group *adaptive_group_for(struct adaptive_tables *adaptive, unsigned group)
{
	if (group >= adaptive->groups->len)
		g_array_set_size(adaptive->groups, group + 1);
	return &g_array_index(adaptive->groups, struct port_group, group);
}

struct port_set adaptive_grouped_ports(const struct adaptive_tables *adaptive)
{
	struct port_set all = { 0 };

	for (guint i = 0; i < adaptive->groups->len; i++) {
		const struct port_group *group =
			&g_array_index(adaptive->groups, struct port_group, i);

		port_set_merge(&all, &group->ports);
		port_set_merge(&all, &group->secondary);
	}
	return all;
}
