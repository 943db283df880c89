#include "check/link_kinds.h"

#include "fabric/link_limit.h"
#include "fabric/names.h"

enum {
	MAX_LANES = 12
};

struct kind_key {
	uint32_t devices[2];
	bool is_internal, is_split, has_half_rate_board;
};

struct link_kind {
	struct kind_key key; /* first, so that a kind is its own key */
	struct similar_links links;
	unsigned at_rate[MAX_LANES + 1][SPEED_COUNT];
};

/* The adapters with one PSID, or those of one family whose PSID is not known. */
struct board {
	unsigned at_full_rate, at_half_rate;
};

struct link_kinds {
	const struct fabric *fabric;
	GHashTable *kinds, *boards;
};

static uint32_t device_key(const struct node *node)
{
	/* Some dumps have no device IDs, but an unmanaged switch's description names its chip. */
	uint32_t model = !node->device_id && node->type == NODE_SWITCH &&
					 is_factory_description(node->description)
				 ? g_str_hash(node->description)
				 : node->vendor_id << 16 ^ node->device_id;

	return (uint32_t)node->type << 28 | (model & 0x0fffffff);
}

static struct kind_key kind_key(const struct fabric *fabric, uint32_t port)
{
	uint32_t a = device_key(node_of(fabric, port));
	uint32_t b = device_key(node_of(fabric, peer_of(fabric, port)));
	const struct node *adapter = possible_half_rate_adapter(fabric, port);

	return (struct kind_key){
		.devices = { MIN(a, b), MAX(a, b) },
		/* A chassis's inner links say nothing of what its cables should run at. */
		.is_internal = link_is_internal(fabric, port),
		.is_split = ports_limit(fabric, port).lanes == HALF_LANES,
		.has_half_rate_board = adapter && board_rate_of(adapter) == BOARD_HALF_RATE,
	};
}

static guint hash_key(const void *data)
{
	const struct kind_key *key = data;

	return key->devices[0] * 31 + key->devices[1];
}

static gboolean keys_are_equal(const void *left, const void *right)
{
	const struct kind_key *a = left, *b = right;

	return a->devices[0] == b->devices[0] && a->devices[1] == b->devices[1] &&
	       a->is_internal == b->is_internal && a->is_split == b->is_split &&
	       a->has_half_rate_board == b->has_half_rate_board;
}

static void count_in_kind(struct link_kinds *kinds, uint32_t port)
{
	struct rate rate = link_rate(kinds->fabric, port);
	struct kind_key key = kind_key(kinds->fabric, port);
	struct link_kind *kind = g_hash_table_lookup(kinds->kinds, &key);

	if (!kind) {
		kind = g_new0(struct link_kind, 1);
		kind->key = key;
		g_hash_table_add(kinds->kinds, kind);
	}
	if (!rate.lanes || !rate.speed)
		return;

	unsigned count = ++kind->at_rate[rate.lanes][rate.speed];
	struct similar_links *links = &kind->links;

	links->count++;
	if (count > links->at_usual_rate ||
	    (count == links->at_usual_rate && rate_gbps(rate) > rate_gbps(links->usual))) {
		links->usual = rate;
		links->at_usual_rate = count;
	}
}

static const char *board_key(const struct node *adapter)
{
	return adapter->psid ?: family_of(adapter)->name;
}

static double full_gbps(const struct node *adapter)
{
	return rate_gbps((struct rate){ .lanes = FULL_LANES, .speed = family_of(adapter)->speed });
}

/* A link that its ports or the other device hold to that rate says nothing about the board. */
static bool is_halved(const struct fabric *fabric, uint32_t port, const struct node *adapter)
{
	return 2 * rate_gbps(link_rate(fabric, port)) == full_gbps(adapter) &&
	       rate_gbps(families_limit(fabric, port)) == full_gbps(adapter);
}

static void count_in_board(struct link_kinds *kinds, uint32_t port)
{
	const struct node *adapter = possible_half_rate_adapter(kinds->fabric, port);

	if (!adapter)
		return;

	struct board *board = g_hash_table_lookup(kinds->boards, board_key(adapter));

	if (!board) {
		board = g_new0(struct board, 1);
		g_hash_table_insert(kinds->boards, (char *)board_key(adapter), board);
	}
	board->at_full_rate += rate_gbps(link_rate(kinds->fabric, port)) >= full_gbps(adapter);
	board->at_half_rate += is_halved(kinds->fabric, port, adapter);
}

struct link_kinds *link_kinds_new(const struct fabric *fabric)
{
	struct link_kinds *kinds = g_new(struct link_kinds, 1);

	kinds->fabric = fabric;
	kinds->kinds = g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
	kinds->boards = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for_each_link(fabric, port) {
		count_in_kind(kinds, port);
		count_in_board(kinds, port);
	}
	return kinds;
}

void link_kinds_free(struct link_kinds *kinds)
{
	g_hash_table_unref(kinds->kinds);
	g_hash_table_unref(kinds->boards);
	g_free(kinds);
}

struct similar_links similar_links(const struct link_kinds *kinds, uint32_t port)
{
	struct kind_key key = kind_key(kinds->fabric, port);
	const struct link_kind *kind = g_hash_table_lookup(kinds->kinds, &key);

	return kind->links;
}

bool is_likely_split(const struct link_kinds *kinds, uint32_t port)
{
	struct kind_key key = kind_key(kinds->fabric, port);

	key.is_split = true;
	return link_may_be_split(kinds->fabric, port) && g_hash_table_contains(kinds->kinds, &key);
}

enum half_rate_board half_rate_board(const struct link_kinds *kinds, uint32_t port)
{
	const struct node *adapter = possible_half_rate_adapter(kinds->fabric, port);

	if (!adapter || board_rate_of(adapter) != BOARD_UNKNOWN ||
	    !is_halved(kinds->fabric, port, adapter))
		return HALF_RATE_RULED_OUT;

	const struct board *board = g_hash_table_lookup(kinds->boards, board_key(adapter));

	if (board->at_full_rate)
		return adapter->psid ? HALF_RATE_RULED_OUT : HALF_RATE_POSSIBLE;
	return board->at_half_rate > 1 ? HALF_RATE_LIKELY : HALF_RATE_POSSIBLE;
}
