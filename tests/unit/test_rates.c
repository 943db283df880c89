/* What rate a link is held to, and which port a label on the front panel means. */
#include "check/check.h"
#include "fabric/cages.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "snapshots.h"

enum {
	CONNECTX_5 = 0x1017,
	CONNECTX_6 = 0x101b,
	CONNECTX_7 = 0x1021,
	QUANTUM = 0xd2f0,
	QUANTUM_2 = 0xd2f2
};

static uint32_t port_numbered(const struct fabric *fabric, unsigned number)
{
	return port_index(fabric, snapshot_node(fabric, "sw"), number);
}

/* The switch "sw", with hosts on ports 1, 1 + step and so on. It is like a dump: 4x HDR and no
 * more. */
static struct fabric *star(uint16_t switch_id, unsigned ports, uint16_t adapter_id, unsigned hosts,
			   unsigned step)
{
	struct fabric *fabric = fabric_new();

	snapshot_add_switch(fabric, "sw", ports);
	for (unsigned i = 0; i < hosts; i++)
		snapshot_add_host(fabric, label_printf("node%u", i).text,
				  label_printf("sw:%u", 1 + i * step).text);
	snapshot_finish(fabric);
	for_each_node(fabric, index) {
		struct node *node = node_at(fabric, index);

		node->device_id = node->type == NODE_SWITCH ? switch_id : adapter_id;
	}
	return fabric;
}

static void set_rate(struct fabric *fabric, unsigned number, unsigned lanes, enum speed speed)
{
	uint32_t port = port_numbered(fabric, number);

	port_at(fabric, port)->rate = port_at(fabric, peer_of(fabric, port))->rate =
		(struct rate){ .lanes = lanes, .speed = speed };
}

/* Every link runs at 4x and this speed, which is what its ends support and enable. */
static void make_live(struct fabric *fabric, enum speed speed)
{
	for_each_port(fabric, index) {
		struct port *port = port_at(fabric, index);

		port->rate.speed = speed;
		port->enabled = port->supported =
			(struct rate_set){ 1 << 1 | 1 << 2 | 1 << 4, (2 << speed) - 2 };
	}
}

static void set_psid(struct fabric *fabric, unsigned number, const char *psid)
{
	node_of(fabric, peer_of(fabric, port_numbered(fabric, number)))->psid = psid;
}

/* "1 error 4x, 3 warning HDR": each finding's port, severity and expected value. */
static void assert_judged(struct fabric *fabric, struct rate spec, const char *expected)
{
	g_autoptr(Rules) rules = rules_new();
	g_autoptr(GPtrArray) findings = findings_new();
	g_autoptr(GString) text = g_string_new(NULL);

	rules->spec = spec;
	check_rates(&(struct run){ .fabric = fabric, .rules = rules }, findings);
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		g_string_append_printf(text, "%s%u %s%s", i ? ", " : "",
				       port_at(fabric, finding_end(finding, 0))->number,
				       severity_name(finding->severity),
				       strrchr(finding->message, ' '));
	}
	g_assert_cmpstr(text->str, ==, expected);
}

#define assert_found(fabric, expected) assert_judged(fabric, (struct rate){ 0 }, expected)

static void test_far_below_both_families_is_a_warning(void)
{
	g_autoptr(Fabric) eight = star(QUANTUM, 41, CONNECTX_6, 8, 1);
	g_autoptr(Fabric) older = star(QUANTUM, 41, CONNECTX_5, 2, 1);

	set_rate(eight, 1, 1, SPEED_SDR);
	set_rate(eight, 2, 1, SPEED_HDR);
	set_rate(eight, 3, 4, SPEED_FDR);
	assert_found(eight, "1 warning 4x, 1 warning HDR, 2 warning 4x, 3 info HDR");
	set_rate(older, 1, 4, SPEED_SDR);
	set_rate(older, 2, 4, SPEED_SDR);
	assert_found(older, "1 warning EDR, 2 warning EDR");
}

static void test_ports_that_support_no_more_are_sound(void)
{
	g_autoptr(Fabric) fabric = star(QUANTUM, 41, CONNECTX_6, 24, 1);

	make_live(fabric, SPEED_HDR);
	for (unsigned number = 1; number <= 2; number++) {
		struct port *port = port_at(fabric, port_numbered(fabric, number));

		set_rate(fabric, number, 2, SPEED_HDR);
		port->enabled.widths = port->supported.widths = 1 << 1 | 1 << 2;
	}
	assert_found(fabric, "");
	set_rate(fabric, 2, 1, SPEED_HDR);
	assert_found(fabric, "2 error 2x");
}

static void test_a_dump_shows_a_split_by_its_second_half(void)
{
	g_autoptr(Fabric) fabric = star(QUANTUM, 81, CONNECTX_6, 30, 2);

	set_rate(fabric, 1, 2, SPEED_HDR);
	assert_found(fabric, "1 warning 4x");
	snapshot_unlink(fabric, "sw:59");
	snapshot_link(fabric, "sw:2", "node29");
	set_rate(fabric, 2, 2, SPEED_HDR);
	assert_found(fabric, "");
	set_rate(fabric, 3, 2, SPEED_HDR);
	set_rate(fabric, 2, 1, SPEED_HDR);
	assert_found(fabric, "2 warning 2x, 3 info 4x");
}

static void test_a_half_rate_board_is_told_by_its_psid(void)
{
	g_autoptr(Fabric) fabric = star(QUANTUM_2, 65, CONNECTX_7, 24, 1);

	make_live(fabric, SPEED_NDR);
	set_rate(fabric, 1, 2, SPEED_NDR);
	set_rate(fabric, 2, 4, SPEED_HDR);
	assert_found(fabric, "1 warning 4x, 2 warning NDR");
	set_psid(fabric, 1, "OEM1");
	set_psid(fabric, 2, "OEM1");
	assert_found(fabric, "1 info 4x, 2 info NDR");
	set_psid(fabric, 3, "OEM1");
	assert_found(fabric, "1 error 4x, 2 error NDR");
	set_psid(fabric, 1, "MT_0000000838");
	set_psid(fabric, 2, "MT_0000000844");
	assert_found(fabric, "1 error 4x");
	set_psid(fabric, 1, "MT_0000000844");
	assert_found(fabric, "");
	set_rate(fabric, 1, 1, SPEED_NDR);
	set_rate(fabric, 2, 4, SPEED_EDR);
	assert_found(fabric, "1 error 2x, 2 error HDR");
}

static void test_a_low_spec_hides_nothing(void)
{
	g_autoptr(Fabric) fabric = star(QUANTUM_2, 65, CONNECTX_7, 3, 1);

	make_live(fabric, SPEED_NDR);
	for (unsigned number = 1; number <= 3; number++)
		set_psid(fabric, number, "MT_0000000838");
	set_rate(fabric, 1, 4, SPEED_HDR);
	for (enum speed speed = SPEED_EDR; speed <= SPEED_NDR; speed++)
		assert_judged(fabric, (struct rate){ .lanes = 4, .speed = speed }, "1 error NDR");
	set_rate(fabric, 1, 2, SPEED_NDR);
	for (unsigned lanes = 1; lanes <= 4; lanes *= 2)
		assert_judged(fabric, (struct rate){ .lanes = lanes }, "1 error 4x");
	for (unsigned number = 1; number <= 3; number++)
		set_rate(fabric, number, 4, SPEED_HDR);
	assert_judged(fabric, (struct rate){ .speed = SPEED_HDR }, "");
}

static unsigned number_selected(const struct fabric *fabric, const char *text)
{
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));

	return fabric_select(fabric, text, selections, NULL)
		       ? port_at(fabric, g_array_index(selections, struct selection, 0).port)
				 ->number
		       : 0;
}

static void test_labels_in_split_mode(void)
{
	static const struct {
		uint16_t device_id;
		unsigned ports, number;
		const char *label;
		unsigned cage_size;
	} cases[] = {
		{ QUANTUM, 41, 9, "", 1 },	 { QUANTUM, 81, 3, "2", 1 },
		{ QUANTUM, 81, 9, "5/1", 2 },	 { QUANTUM, 81, 80, "40/2", 2 },
		{ QUANTUM, 81, 81, "", 1 },	 { QUANTUM_2, 65, 33, "17/1", 2 },
		{ QUANTUM_2, 129, 3, "1/2", 4 }, { QUANTUM_2, 129, 66, "17/1/2", 4 },
		{ QUANTUM_2, 129, 129, "", 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		/* Ports 1 and 3 have 4x links. */
		g_autoptr(Fabric) fabric = star(cases[i].device_id, cases[i].ports, 0, 2, 2);
		uint32_t port = port_numbered(fabric, cases[i].number);
		struct cage cage = cage_of(fabric, port);
		struct label label = port_panel_label(fabric, port);

		g_assert_cmpstr(label.text, ==, cases[i].label);
		g_assert_cmpuint(cage.last - cage.first + 1, ==, cases[i].cage_size);
		if (*label.text)
			g_assert_cmpuint(port_by_chip_label(fabric, snapshot_node(fabric, "sw"),
							    label_printf("1/%s", label.text).text),
					 ==, port);
	}
}

static void test_a_plain_number_is_never_a_cage(void)
{
	g_autoptr(Fabric) fabric = star(QUANTUM, 81, CONNECTX_6, 5, 2);

	g_assert_cmpuint(number_selected(fabric, "sw:5"), ==, 5);
	g_assert_cmpuint(number_selected(fabric, "sw:1/5"), ==, 9);
	g_assert_cmpuint(number_selected(fabric, "sw:7/2"), ==, 14);
	g_assert_cmpuint(number_selected(fabric, "sw:1/7/2"), ==, 14);
	g_assert_cmpuint(number_selected(fabric, "sw:7/3"), ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/rates/far_below_both_families_is_a_warning",
			test_far_below_both_families_is_a_warning);
	g_test_add_func("/rates/ports_that_support_no_more_are_sound",
			test_ports_that_support_no_more_are_sound);
	g_test_add_func("/rates/a_dump_shows_a_split_by_its_second_half",
			test_a_dump_shows_a_split_by_its_second_half);
	g_test_add_func("/rates/a_half_rate_board_is_told_by_its_psid",
			test_a_half_rate_board_is_told_by_its_psid);
	g_test_add_func("/rates/a_low_spec_hides_nothing", test_a_low_spec_hides_nothing);
	g_test_add_func("/rates/labels_in_split_mode", test_labels_in_split_mode);
	g_test_add_func("/rates/a_plain_number_is_never_a_cage",
			test_a_plain_number_is_never_a_cage);
	return g_test_run();
}
