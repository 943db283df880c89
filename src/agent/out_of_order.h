#pragma once

/*
 * Queue pairs that take all packets in any order, as ConnectX-8 can under adaptive routing. Both
 * ends of a connection must have such a one, or neither.
 */

#include <infiniband/verbs.h>

/*
 * Like ibv_create_qp(). Returns NULL unless the adapter, the kernel and this host's libmlx5 all
 * have the feature. Completions still come in order, but a message's bytes do not.
 */
struct ibv_qp *out_of_order_create_qp(struct ibv_pd *pd, const struct ibv_qp_init_attr *attr);
