/*
 * Preloaded as libmlx5.so.1, this lets rxe1 and rxe2 make queue pairs with out-of-order placement,
 * which are in truth ordinary ones. rxe3 refuses, as an older adapter does. For each queue pair
 * that gets connected, $FAKE_MLX5_LOG gains its device, its kind, and the last byte of its
 * partner's address.
 */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char out_of_order; /* its address marks a queue pair */

bool mlx5dv_is_supported(struct ibv_device *device)
{
	return true;
}

struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr,
				struct mlx5dv_qp_init_attr *flags)
{
	if (!strcmp(context->device->name, "rxe3") || flags->create_flags != 1 << 7 ||
	    flags->comp_mask != MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS) {
		errno = EOPNOTSUPP;
		return NULL;
	}
	attr->qp_context = &out_of_order;
	return ibv_create_qp_ex(context, attr);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	typeof(ibv_modify_qp) *next = dlvsym(RTLD_NEXT, "ibv_modify_qp", "IBVERBS_1.1");
	FILE *log = attr->qp_state == IBV_QPS_RTR ? fopen(getenv("FAKE_MLX5_LOG"), "a") : NULL;

	if (log) {
		fprintf(log, "%s %s %u\n", qp->context->device->name,
			qp->qp_context == &out_of_order ? "out_of_order" : "ordinary",
			attr->ah_attr.grh.dgid.raw[15]);
		fclose(log);
	}
	return next(qp, attr, mask);
}
