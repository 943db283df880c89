#include "agent/out_of_order.h"

#include <dlfcn.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>

/* MLX5DV_QP_CREATE_OOO_DP, which headers before rdma-core 55 lack. Their libmlx5 refuses it. */
enum {
	CREATE_OUT_OF_ORDER = 1 << 7
};

static typeof(mlx5dv_is_supported) *is_supported;
static typeof(mlx5dv_create_qp) *create_qp;

/* Only the copy that libibverbs has loaded as its provider knows the open devices. */
static void find_functions(void)
{
	void *library = dlopen("libmlx5.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return;
	is_supported = dlsym(library, "mlx5dv_is_supported");
	create_qp = dlsym(library, "mlx5dv_create_qp");
}

struct ibv_qp *out_of_order_create_qp(struct ibv_pd *pd, const struct ibv_qp_init_attr *attr)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct ibv_qp_init_attr_ex extended = {
		.qp_type = attr->qp_type,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.cap = attr->cap,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct mlx5dv_qp_init_attr flags = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = CREATE_OUT_OF_ORDER,
	};

	pthread_once(&once, find_functions);
	if (!is_supported || !create_qp || !is_supported(pd->context->device))
		return NULL;
	/* Trying is the test: the structure that holds the capability differs between versions. */
	return create_qp(pd->context, &extended, &flags);
}
