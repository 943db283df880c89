/*
 * A switch's serial number and sensors. The layouts are those of the nodes so named in mstflint's
 * tools_layouts/adb/prm/switch/ext/register_access_table.adb.
 */
#include "bytes.h"
#include "devices.h"

enum {
	CLASS_VENDOR = 0x0a,
	ACCESS_REGISTER = 0x0051,
	REGISTER_OFFSET = IBVET_MAD_HEADER_SIZE + 8 + 4,
	MTCAP = 0x9009,
	MTMP = 0x900a,
	MVCR = 0x900c,
	MSGI = 0x9021,
	MVCAP = 0x902e,
	/* Sensor 0 is the chip's, which is read with its ports. The modules' begin at 64. */
	FIRST_BOARD_SENSOR = 1,
	LAST_BOARD_SENSOR = 62,
	SENSOR_NAME_SIZE = 8,
};

void ask_chassis_register(struct ibvet_scan *scan, uint32_t port, uint16_t id, uint32_t head,
			  ibvet_reply_function *on_reply, uint64_t tag)
{
	const uint8_t data[] = { head >> 24, head >> 16, head >> 8, head };

	scan->api->ask(scan, &(struct ibvet_query){
				     .size = sizeof(struct ibvet_query),
				     .port = port,
				     .management_class = CLASS_VENDOR,
				     .attribute = ACCESS_REGISTER,
				     .modifier = id,
				     .variant = id,
				     .data_offset = REGISTER_OFFSET,
				     .data_size = sizeof(data),
				     .data = data,
				     .on_reply = on_reply,
				     .tag = tag,
			     });
}

const uint8_t *chassis_register(const uint8_t *mad)
{
	return mad + REGISTER_OFFSET;
}

size_t ascii_length(const uint8_t *bytes, size_t size)
{
	size_t length = 0;

	for (size_t i = 0; i < size && bytes[i]; i++) {
		if (bytes[i] < ' ' || bytes[i] > '~')
			return 0;
		if (bytes[i] != ' ')
			length = i + 1;
	}
	return length;
}

bool set_ascii(struct ibvet_scan *scan, uint32_t port, const char *name, const uint8_t *bytes,
	       size_t size)
{
	size_t length = ascii_length(bytes, size);

	if (length)
		scan->api->set_text(scan, port, name, (const char *)bytes, length);
	return length;
}

/* msgi_ext */
static void on_identity(struct ibvet_scan *scan, const struct ibvet_query *query,
			enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (!mad)
		return;

	const uint8_t *reg = chassis_register(mad);

	set_ascii(scan, query->port, "chassis_serial", reg, 24);
	set_ascii(scan, query->port, "chassis_part", reg + 0x20, 20);
	set_ascii(scan, query->port, "chassis_revision", reg + 0x38, 4);
	set_ascii(scan, query->port, "chassis_product", reg + 0x40, 64);
}

/* mtmp_ext. The tag is the sensor. */
static void on_temperature(struct ibvet_scan *scan, const struct ibvet_query *query,
			   enum ibvet_outcome outcome, const uint8_t *mad)
{
	const uint8_t *reg = mad ? chassis_register(mad) : NULL;
	int16_t now = (int16_t)(reg ? be16_at(reg, 0x6) : 0);
	uint32_t port = query->port;

	if (!now)
		return;

	int16_t limit = (int16_t)be16_at(reg, 0xe);

	set_ascii(scan, port, numbered("sensor", query->tag, "name").text, reg + 0x18,
		  SENSOR_NAME_SIZE);
	scan->api->set_real(scan, port, numbered("sensor", query->tag, "c").text, now / 8.0);
	if (limit > 0)
		scan->api->set_real(scan, port, numbered("sensor", query->tag, "max_c").text,
				    limit / 8.0);
}

/* mtcap_ext */
static void on_temperature_map(struct ibvet_scan *scan, const struct ibvet_query *query,
			       enum ibvet_outcome outcome, const uint8_t *mad)
{
	uint64_t map = mad ? be64_at(chassis_register(mad), 0x8) : 0;

	for (unsigned sensor = FIRST_BOARD_SENSOR; sensor <= LAST_BOARD_SENSOR; sensor++)
		if (map >> sensor & 1)
			ask_chassis_register(scan, query->port, MTMP, sensor, on_temperature,
					     sensor);
}

/* mvcr_ext. The tag is the sensor. */
static void on_voltage(struct ibvet_scan *scan, const struct ibvet_query *query,
		       enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (!mad)
		return;

	const uint8_t *reg = chassis_register(mad);

	set_ascii(scan, query->port, numbered("voltage", query->tag, "name").text, reg + 0x10,
		  SENSOR_NAME_SIZE);
	scan->api->set_real(scan, query->port, numbered("voltage", query->tag, "v").text,
			    be16_at(reg, 0x6) / 100.0);
}

/* mvcap_reg_ext */
static void on_voltage_map(struct ibvet_scan *scan, const struct ibvet_query *query,
			   enum ibvet_outcome outcome, const uint8_t *mad)
{
	uint64_t map = mad ? be64_at(chassis_register(mad), 0x0) : 0;

	for (unsigned sensor = 0; sensor < 64; sensor++)
		if (map >> sensor & 1)
			ask_chassis_register(scan, query->port, MVCR, sensor, on_voltage, sensor);
}

void ask_chassis(struct ibvet_scan *scan, uint32_t port)
{
	ask_chassis_register(scan, port, MSGI, 0, on_identity, 0);
	ask_power_supplies(scan, port);
	ask_fans(scan, port);
	ask_chassis_register(scan, port, MTCAP, 0, on_temperature_map, 0);
	ask_chassis_register(scan, port, MVCAP, 0, on_voltage_map, 0);
}
