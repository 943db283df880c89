/*
 * The engine on a scripted adapter with its own clock. As on mlx5, and unlike on Soft-RoCE, a
 * request keeps its place in the queue until a signalled one after it has been polled.
 */
#include "agent/measure.h"
#include "base/json_fields.h"

#include <string.h>

enum {
	QUEUES = 4,
	DEPTH = 64,
	CLOCK_READING_NS = 500000,
	ROUND_TRIP_NS = 4000000,
};

struct queue {
	struct ibv_qp qp;
	unsigned taken, unsignalled, receives;
	uint64_t receive_id;
};

struct completion {
	struct ibv_wc wc;
	struct queue *queue;
	unsigned frees;
};

static struct script {
	int64_t now_ns;
	struct connection connection;
	struct queue queues[QUEUES];
	GQueue completions;
} script;

int clock_gettime(clockid_t clock, struct timespec *now)
{
	script.now_ns += CLOCK_READING_NS;
	*now = (struct timespec){ script.now_ns / 1000000000, script.now_ns % 1000000000 };
	return 0;
}

static void complete(struct completion completion)
{
	g_queue_push_tail(&script.completions, g_memdup2(&completion, sizeof(completion)));
}

/* The partner answers each marker, and in a test of latency each message, in kind. */
static void answer(struct queue *queue, const struct ibv_send_wr *request)
{
	const struct connection *connection = &script.connection;
	bool is_marker = request->opcode == IBV_WR_SEND_WITH_IMM;

	if (!is_marker && !is_latency_test(connection->traffic.test))
		return;
	if (request->opcode == IBV_WR_RDMA_WRITE) {
		memcpy(connection->sink, connection->source, connection->traffic.bytes);
	} else if (request->opcode != IBV_WR_RDMA_READ) {
		g_assert_cmpuint(queue->receives--, >, 0);
		complete((struct completion){
			{ .wr_id = queue->receive_id, .wc_flags = is_marker ? IBV_WC_WITH_IMM : 0 },
			queue,
			0 });
	}
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused)
{
	struct queue *queue = (struct queue *)qp;

	for (script.now_ns += ROUND_TRIP_NS; request; request = request->next) {
		g_assert_cmpuint(++queue->taken, <=, DEPTH);
		queue->unsignalled++;
		if (request->send_flags & IBV_SEND_SIGNALED) {
			complete((struct completion){
				{ .wr_id = request->wr_id }, queue, queue->unsignalled });
			queue->unsignalled = 0;
		}
		answer(queue, request);
	}
	return 0;
}

static int post_receive(struct ibv_qp *qp, struct ibv_recv_wr *request,
			struct ibv_recv_wr **refused)
{
	struct queue *queue = (struct queue *)qp;

	for (; request; request = request->next) {
		g_assert_cmpuint(++queue->receives, <=, DEPTH);
		queue->receive_id = request->wr_id;
	}
	return 0;
}

static int poll_completions(struct ibv_cq *cq, int room, struct ibv_wc *found)
{
	int count = 0;

	while (count < room && script.completions.length) {
		g_autofree struct completion *completion = g_queue_pop_head(&script.completions);

		completion->queue->taken -= completion->frees;
		found[count++] = completion->wc;
	}
	return count;
}

/*
 * A fifth of a turn goes on reading the clock, so an end that overlooks that misses its deadline.
 */
static void test_queues_and_time_are_kept(const void *data)
{
	enum traffic_test test = GPOINTER_TO_UINT(data);
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_SEND };
	struct ibv_context context = { .ops = { .post_send = post_send,
						.post_recv = post_receive,
						.poll_cq = poll_completions } };
	struct ibv_cq cq = { .context = &context };
	struct ibv_mr mr = { 0 };
	uint8_t source[2] = { 0 }, sink[2] = { 0 };
	g_autoptr(json_object) reply = json_object_new_object();
	struct end_failure failure;
	atomic_bool is_stopped = false;
	struct work work;

	script = (struct script){
		.connection = { .traffic = { test, sizeof(source), 100,
					     .queue_pairs = is_latency_test(test) ? 1 : QUEUES },
				.posts = true,
				.opcode = opcodes[test % G_N_ELEMENTS(opcodes)],
				.send_depth = DEPTH,
				.receive_depth = DEPTH,
				.cq = &cq,
				.region.mr = &mr,
				.layout = payload_layout_for(sizeof(source)),
				.source = source,
				.sink = sink }
	};
	for (unsigned i = 0; i < QUEUES; i++) {
		script.queues[i].qp.context = &context;
		script.connection.queues[i] = &script.queues[i].qp;
	}
	g_assert_true(work_prepare(&work, &script.connection, &is_stopped, &failure));
	g_assert_true(work_start(&work));
	g_assert_true((is_latency_test(test) ? measure_latency : measure_bandwidth)(&work, reply));
	g_assert_true(work_finish(&work));
	g_assert_cmpfloat_with_epsilon(get_number(reply, "seconds", 1000), 100, 0.5);
	g_assert_cmpfloat_with_epsilon(script.now_ns / 1e9, 100.2, 0.5);
	for (unsigned i = 0; i < QUEUES; i++)
		g_assert_cmpuint(script.queues[i].taken, ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (unsigned test = 0; test < TEST_COUNT; test++) {
		g_autofree char *path = g_strconcat("/work/", test_kinds[test].name, NULL);

		g_test_add_data_func(path, GUINT_TO_POINTER(test), test_queues_and_time_are_kept);
	}
	return g_test_run();
}
