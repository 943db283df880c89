#include "base/host_list.h"

static char *compressed(const char *list)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	g_assert_true(host_list_expand(list, names, NULL));
	return host_list_compress(names);
}

static void test_compress(void)
{
	static const char *const cases[][2] = {
		{ "login", "login" },
		{ "n3,n1,n2,n2,n7", "n[1-3,7]" },
		{ "n1,n1,login,login", "login,n1" },
		{ "n9,n10,n11", "n[9-11]" },
		{ "n08,n09,n10", "n[08-10]" },
		{ "n099,n100,n101", "n[099-101]" },
		{ "r1-n1,r1-n2,r2-n1", "r1-n[1-2],r2-n1" },
		{ "n1.site,n2.site", "n1.site,n2.site" },
		{ "n12345678901,n12345678902", "n12345678901,n12345678902" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *list = compressed(cases[i][0]);

		g_assert_cmpstr(list, ==, cases[i][1]);
	}
}

/* The user consents to traffic by this list, so it must hold every name and no other. */
static void test_round_trip(void)
{
	for (unsigned seed = 0; seed < 2000; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
		g_autoptr(GPtrArray) again = g_ptr_array_new_with_free_func(g_free);

		for (int left = g_rand_int_range(random, 1, 12); left--;) {
			int width = g_rand_int_range(random, 1, 4);
			int number = g_rand_int_range(random, 0, 13);

			g_ptr_array_add(names,
					g_strdup_printf("n%0*d%s", width, number,
							g_rand_boolean(random) ? "-ib" : ""));
		}

		g_autofree char *list = host_list_compress(names);

		g_assert_true(host_list_expand(list, again, NULL));
		for (guint i = 0; i < names->len; i++)
			g_assert_true(g_ptr_array_find_with_equal_func(again, names->pdata[i],
								       g_str_equal, NULL));
		for (guint i = 0; i < again->len; i++)
			g_assert_true(g_ptr_array_find_with_equal_func(names, again->pdata[i],
								       g_str_equal, NULL));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/host list/compress", test_compress);
	g_test_add_func("/host list/round trip", test_round_trip);
	return g_test_run();
}
