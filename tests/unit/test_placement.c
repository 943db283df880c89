/* Soft-RoCE devices have no NUMA node, so the guest's tests never pin. */
#include "agent/placement.h"

#include <errno.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/mempolicy.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Allows this thread only the CPU that it is on, and returns that one's node. */
static int keep_one_cpu(cpu_set_t *allowed)
{
	unsigned cpu, node;

	g_assert_cmpint(getcpu(&cpu, &node), ==, 0);
	CPU_ZERO(allowed);
	CPU_SET(cpu, allowed);
	g_assert_cmpint(sched_setaffinity(0, sizeof(*allowed), allowed), ==, 0);
	return node;
}

static void *enter_with_one_cpu(void *unused)
{
	cpu_set_t allowed, after;
	int node = keep_one_cpu(&allowed), policy;
	unsigned long preferred[16];

	g_assert_false(placement_enter(-1));
	g_assert_false(placement_enter(node + 1));

	g_assert_true(placement_enter(node));
	g_assert_cmpint(sched_getaffinity(0, sizeof(after), &after), ==, 0);
	g_assert_true(CPU_EQUAL(&allowed, &after));
	if (!syscall(SYS_get_mempolicy, &policy, preferred, 8 * sizeof(preferred), NULL, 0UL)) {
		g_assert_cmpint(policy, ==, MPOL_PREFERRED);
		g_assert_cmphex(preferred[node / 64], ==, 1UL << node % 64);
	}

	/* The node's only CPU is taken until the first thread leaves. */
	g_assert_false(placement_enter(node));
	placement_leave(node);
	g_assert_true(placement_enter(node));
	placement_leave(node);
	return NULL;
}

/* Docker's default profile answers these calls with EPERM. The filter binds only this thread. */
static void *enter_as_under_docker(void *unused)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_get_mempolicy, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_set_mempolicy, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};
	struct sock_fprog filter = { G_N_ELEMENTS(steps), steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) {
		g_test_skip("this kernel has no seccomp filters");
		return NULL;
	}
	g_assert_cmpint(syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0UL), ==, -1);
	return enter_with_one_cpu(NULL);
}

static void test_in_own_thread(const void *function)
{
	if (g_file_test("/sys/devices/system/node", G_FILE_TEST_IS_DIR))
		g_thread_join(g_thread_new("end", (GThreadFunc)function, NULL));
	else
		g_test_skip("this kernel has no NUMA nodes");
}

static void *hold_cpu(void *unused)
{
	cpu_set_t after;

	placement_hold_cpu();
	g_assert_cmpint(sched_getaffinity(0, sizeof(after), &after), ==, 0);
	g_assert_cmpint(CPU_COUNT(&after), ==, 1);
	g_assert_true(CPU_ISSET(sched_getcpu(), &after));
	return NULL;
}

static void test_holding_binds_one_thread(void)
{
	cpu_set_t before, after;

	g_assert_cmpint(sched_getaffinity(0, sizeof(before), &before), ==, 0);
	g_thread_join(g_thread_new("end", hold_cpu, NULL));
	g_assert_cmpint(sched_getaffinity(0, sizeof(after), &after), ==, 0);
	g_assert_true(CPU_EQUAL(&before, &after));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/placement/holding_binds_one_thread", test_holding_binds_one_thread);
	g_test_add_data_func("/placement/one_allowed_cpu", enter_with_one_cpu, test_in_own_thread);
	g_test_add_data_func("/placement/memory_policy_forbidden", enter_as_under_docker,
			     test_in_own_thread);
	return g_test_run();
}
