/* The choice of addresses, above all InfiniBand's, which Soft-RoCE cannot exercise. */
#include "agent/addressing.h"

#include <arpa/inet.h>
#include <string.h>

struct side {
	struct port_facts port;
	uint16_t pkeys[4];
	struct ibv_gid_entry gids[8];
	struct qp_address address;
	struct transition plan[TRANSITION_COUNT];
};

struct pair {
	struct side a, b;
	struct traffic traffic;
	struct end_failure failure;
};

static void add_gid(struct side *side, unsigned port, enum ibv_gid_type type, const char *text)
{
	struct ibv_gid_entry *entry = &side->gids[side->port.gid_count];

	*entry = (struct ibv_gid_entry){ .gid_index = side->port.gid_count++,
					 .port_num = port,
					 .gid_type = type };
	g_assert_cmpint(inet_pton(AF_INET6, text, entry->gid.raw), ==, 1);
}

static void set_gid(struct side *side, enum ibv_gid_type type, const char *text)
{
	side->port.gid_count = 0;
	add_gid(side, side->port.number, type, text);
}

static void side_init(struct side *side, uint8_t number, uint16_t lid, const char *gid)
{
	*side = (struct side){
		.port = { .device = "mlx5_0",
			  .number = number,
			  .attr = { .state = IBV_PORT_ACTIVE,
				    .link_layer = IBV_LINK_LAYER_INFINIBAND,
				    .active_mtu = IBV_MTU_4096,
				    .max_msg_sz = 1 << 30,
				    .pkey_tbl_len = G_N_ELEMENTS(side->pkeys),
				    .lid = lid },
			  .reads_as_initiator = 16,
			  .reads_as_target = 16,
			  .pkeys = side->pkeys,
			  .gids = side->gids },
		.pkeys = { 0xffff },
		.address = { .first_psn = lid << 8,
			     .queue_count = 2,
			     .queue_numbers = { lid + 1000, lid + 2000 } },
	};
	set_gid(side, IBV_GID_TYPE_IB, gid);
}

static void set_up(struct pair *pair, const void *unused)
{
	side_init(&pair->a, 1, 8, "fe80::a");
	side_init(&pair->b, 2, 12, "fe80::b");
	pair->traffic = (struct traffic){ .bytes = 65536, .queue_pairs = 2 };
}

/* The partner's address goes through its text, as it does between agents. */
static bool plan_side(struct pair *pair, struct side *side, const struct side *other)
{
	g_autofree char *text = address_to_text(&other->address);
	struct qp_address peer;

	g_assert_true(address_from_text(text, &peer));
	return addressing_plan(&side->port, &pair->traffic, &side->address, &peer, 1, side->plan,
			       &pair->failure);
}

static bool join(struct pair *pair)
{
	return addressing_offer(&pair->a.port, &pair->traffic, &pair->a.address, &pair->failure) &&
	       addressing_offer(&pair->b.port, &pair->traffic, &pair->b.address, &pair->failure) &&
	       plan_side(pair, &pair->a, &pair->b) && plan_side(pair, &pair->b, &pair->a);
}

static void assert_refused(struct pair *pair, enum failure_cause cause, const char *words)
{
	g_assert_false(join(pair));
	g_assert_cmpint(pair->failure.cause, ==, cause);
	if (!strstr(pair->failure.message, words))
		g_error("'%s' is not in '%s'", words, pair->failure.message);
}

static const struct ibv_ah_attr *path_of(const struct side *side)
{
	return &side->plan[TO_READY_TO_RECEIVE].attr.ah_attr;
}

static void test_one_subnet(struct pair *pair, const void *unused)
{
	const struct transition *plan = pair->a.plan;

	pair->traffic.service_level = 3;
	g_assert_true(join(pair));
	g_assert_cmpuint(path_of(&pair->a)->dlid, ==, 12);
	g_assert_cmpuint(path_of(&pair->b)->dlid, ==, 8);
	g_assert_cmpuint(path_of(&pair->a)->sl, ==, 3);
	g_assert_false(path_of(&pair->a)->is_global);
	g_assert_cmpuint(path_of(&pair->b)->port_num, ==, 2);
	g_assert_cmpuint(pair->b.plan[TO_INIT].attr.port_num, ==, 2);
	g_assert_cmpuint(plan[TO_READY_TO_RECEIVE].attr.dest_qp_num, ==, 2012);
	g_assert_cmpuint(plan[TO_READY_TO_RECEIVE].attr.rq_psn, ==, 12 << 8);
	g_assert_cmpuint(plan[TO_READY_TO_SEND].attr.sq_psn, ==, 8 << 8);
}

static void test_path_bits(struct pair *pair, const void *unused)
{
	pair->a.port.attr.lmc = pair->b.port.attr.lmc = 2;
	pair->traffic.path_bits = 3;
	g_assert_true(join(pair));
	/* Each must send from the LID that the other sends to. */
	g_assert_cmpuint(path_of(&pair->a)->dlid, ==, 15);
	g_assert_cmpuint(path_of(&pair->b)->dlid, ==, 11);
	g_assert_cmpuint(path_of(&pair->a)->src_path_bits, ==, 3);
	pair->traffic.path_bits = 4;
	assert_refused(pair, CAUSE_LOCAL, "beyond the LMC");
}

static void assert_global(const struct side *side, const struct side *other)
{
	g_assert_true(path_of(side)->is_global);
	g_assert_cmpmem(path_of(side)->grh.dgid.raw, 16, other->address.gid.raw, 16);
	g_assert_cmpuint(path_of(side)->grh.hop_limit, ==, 64);
	g_assert_cmpuint(path_of(side)->dlid, ==, other->port.attr.lid);
}

static void test_global_header(struct pair *pair, const void *unused)
{
	pair->b.port.attr.flags = IBV_QPF_GRH_REQUIRED;
	g_assert_true(join(pair));
	assert_global(&pair->a, &pair->b);
	assert_global(&pair->b, &pair->a);

	pair->b.port.attr.flags = 0;
	set_gid(&pair->b, IBV_GID_TYPE_IB, "fec0:0:0:1::b");
	g_assert_true(join(pair));
	assert_global(&pair->a, &pair->b);
}

static void test_lower_limits_win(struct pair *pair, const void *unused)
{
	pair->b.port.attr.active_mtu = IBV_MTU_2048;
	pair->b.port.reads_as_target = 4;
	pair->b.port.reads_as_initiator = 8;
	g_assert_true(join(pair));
	g_assert_cmpint(pair->a.plan[TO_READY_TO_RECEIVE].attr.path_mtu, ==, IBV_MTU_2048);
	g_assert_cmpint(pair->b.plan[TO_READY_TO_RECEIVE].attr.path_mtu, ==, IBV_MTU_2048);
	g_assert_cmpuint(pair->a.plan[TO_READY_TO_SEND].attr.max_rd_atomic, ==, 4);
	g_assert_cmpuint(pair->b.plan[TO_READY_TO_SEND].attr.max_rd_atomic, ==, 8);
	g_assert_cmpuint(pair->b.plan[TO_READY_TO_RECEIVE].attr.max_dest_rd_atomic, ==, 4);

	pair->traffic.mtu = 512;
	g_assert_true(join(pair));
	g_assert_cmpint(pair->a.plan[TO_READY_TO_RECEIVE].attr.path_mtu, ==, IBV_MTU_512);
}

static void test_partitions(struct pair *pair, const void *unused)
{
	static const struct {
		uint16_t a[4], b[4], wanted;
		unsigned a_index, b_index;
		enum failure_cause cause;
		const char *refusal;
	} cases[] = {
		{ { 0xffff, 0x8001 }, { 0xffff, 0x8001 }, .a_index = 0, .b_index = 0 },
		{ { 0xffff, 0x8001 }, { 0xffff, 0, 0x8001 }, 1, .a_index = 1, .b_index = 2 },
		/* A cloud's tenants are limited members of the default partition. */
		{ { 0x7fff, 0x8005 }, { 0x7fff, 0x8009, 0x8005 }, .a_index = 1, .b_index = 2 },
		{ { 0xffff, 0x8005 }, { 0x7fff, 0x8005 }, .a_index = 1, .b_index = 1 },
		{ { 0xffff }, { 0x8000, 0x7fff }, .a_index = 0, .b_index = 1 },
		{ { 0x0005, 0x8005 }, { 0x0005 }, 5, .a_index = 1, .b_index = 0 },
		/* Each end's first is the other's second, and still they agree. */
		{ { 0x8001, 0x8002 }, { 0x8002, 0x8001 }, .a_index = 0, .b_index = 1 },
		{ { 0x7fff },
		  { 0x7fff },
		  .cause = CAUSE_PATH,
		  "limited members of partition 0x7fff" },
		{ { 0xffff, 5 }, { 0xffff, 5 }, 5, .cause = CAUSE_PATH, "partition 0x0005" },
		{ { 0x8001 }, { 0x8002 }, .cause = CAUSE_PATH, "no P_Key in common" },
		{ { 0xffff },
		  { 0xffff, 0x8005 },
		  5,
		  .cause = CAUSE_LOCAL,
		  "no P_Key 0x0005 or 0x8005" },
		{ { 0x8000 }, { 0xffff }, .cause = CAUSE_LOCAL, "in no partition" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		memcpy(pair->a.pkeys, cases[i].a, sizeof(cases[i].a));
		memcpy(pair->b.pkeys, cases[i].b, sizeof(cases[i].b));
		pair->traffic.pkey = cases[i].wanted;
		if (cases[i].refusal) {
			assert_refused(pair, cases[i].cause, cases[i].refusal);
			continue;
		}
		g_assert_true(join(pair));
		g_assert_cmpuint(pair->a.plan[TO_INIT].attr.pkey_index, ==, cases[i].a_index);
		g_assert_cmpuint(pair->b.plan[TO_INIT].attr.pkey_index, ==, cases[i].b_index);
	}
}

static void test_unfit_ports(struct pair *pair, const void *unused)
{
	pair->a.port.attr.lid = 0;
	assert_refused(pair, CAUSE_LOCAL, "has no LID");
	pair->a.port.attr.max_msg_sz = 65535;
	assert_refused(pair, CAUSE_LOCAL, "65536 bytes is above max_msg_sz");
	pair->a.port.attr.state = IBV_PORT_INIT;
	assert_refused(pair, CAUSE_LOCAL, "mlx5_0 port 1 is not active");
	g_assert_nonnull(strstr(pair->failure.action, "subnet manager"));
}

static void make_roce(struct side *side, enum ibv_gid_type type, const char *gid)
{
	side->port.attr.link_layer = IBV_LINK_LAYER_ETHERNET;
	side->port.attr.lid = 0;
	set_gid(side, type, gid);
}

static void test_roce(struct pair *pair, const void *unused)
{
	make_roce(&pair->a, IBV_GID_TYPE_ROCE_V1, "fe80::a");
	assert_refused(pair, CAUSE_PATH, "RoCE v1, and its partner InfiniBand");
	add_gid(&pair->a, 1, IBV_GID_TYPE_ROCE_V2, "fe80::a");
	add_gid(&pair->a, 1, IBV_GID_TYPE_ROCE_V2, "::ffff:169.254.0.1");
	add_gid(&pair->a, 1, IBV_GID_TYPE_ROCE_V2, "2001:db8::a");
	add_gid(&pair->a, 2, IBV_GID_TYPE_ROCE_V2, "::ffff:198.51.100.1");
	add_gid(&pair->a, 1, IBV_GID_TYPE_ROCE_V1, "::ffff:192.0.2.1");
	add_gid(&pair->a, 1, IBV_GID_TYPE_ROCE_V2, "::ffff:192.0.2.1");

	make_roce(&pair->b, IBV_GID_TYPE_ROCE_V2, "::ffff:192.0.2.2");
	g_assert_true(join(pair));
	g_assert_cmpuint(path_of(&pair->a)->grh.sgid_index, ==, 6);
	assert_global(&pair->a, &pair->b);
	assert_global(&pair->b, &pair->a);

	make_roce(&pair->b, IBV_GID_TYPE_ROCE_V2, "fe80::b");
	assert_refused(pair, CAUSE_PATH, "over IPv4, and its partner RoCE v2 over IPv6");
	pair->traffic.roce_version = 1;
	assert_refused(pair, CAUSE_LOCAL, "port 2 has no RoCE v1 GID");
	make_roce(&pair->b, IBV_GID_TYPE_ROCE_V1, "::ffff:192.0.2.2");
	g_assert_true(join(pair));
	g_assert_cmpuint(path_of(&pair->a)->grh.sgid_index, ==, 5);
}

static void test_malformed_text(struct pair *pair, const void *unused)
{
	struct qp_address address;

	g_assert_true(join(pair));

	g_autofree char *text = address_to_text(&pair->a.address);
	g_autofree char *longer = g_strconcat(text, ":0", NULL);

	pair->a.address.first_psn = 1 << 24;

	g_autofree char *out_of_range = address_to_text(&pair->a.address);

	*strrchr(text, ':') = '\0';
	for (const char **bad = (const char *[]){ "", "x", text, longer, out_of_range, NULL }; *bad;
	     bad++)
		g_assert_false(address_from_text(*bad, &address));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/addressing/" #name, struct pair, NULL, set_up, test_##name, NULL)
	ADD(one_subnet);
	ADD(path_bits);
	ADD(global_header);
	ADD(lower_limits_win);
	ADD(partitions);
	ADD(unfit_ports);
	ADD(roce);
	ADD(malformed_text);
	return g_test_run();
}
