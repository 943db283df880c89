#include "import/ibnetdisc.h"

#include "base/error.h"
#include "base/text_file.h"
#include "import/cache_guard.h"
#include "import/draft.h"
#include "mad/subnet.h"

#include <infiniband/ibnetdisc.h>
#include <string.h>
#include <sys/stat.h>

/* For LeakSanitizer, in a build that has it: the library never frees its table of LIDs. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libibnetdisc.so";
}

static struct draft_node *node_for(struct draft *draft, const ibnd_node_t *source)
{
	return draft_node(draft, label_printf("%p", (const void *)source).text, 0);
}

static void convert_node(struct draft *draft, ibnd_node_t *source)
{
	struct draft_node *node = node_for(draft, source);
	struct node_info info = decode_node_info(source->info);
	g_autofree char *description = g_strndup(source->nodedesc, IB_SMP_DATA_SIZE);
	struct port port0 = { 0 };

	node->facts = (struct node){ .guid = source->guid,
				     .description = draft_text(draft, description),
				     .type = CLAMP(source->type, NODE_ADAPTER, NODE_ROUTER),
				     .port_count = MIN(source->numports, MAX_PORT_NUMBER),
				     .enhanced_port0 = source->smaenhsp0 };
	node_info_copy(&info, &node->facts);
	for (unsigned number = node->facts.type != NODE_SWITCH; number <= node->facts.port_count;
	     number++) {
		ibnd_port_t *known = source->ports[number];
		struct draft_port *port = draft_port(node, number);
		bool is_end_port = !number || node->facts.type != NODE_SWITCH;

		if (!known)
			continue;
		port->facts.number = number;
		port->facts.guid = is_end_port ? known->guid : 0;
		decode_port_info(known->info, &port->facts, is_end_port ? NULL : &port0);
		if (port->facts.rate.speed == SPEED_QDR)
			decode_mellanox_port_info(known->ext_info, &port->facts);
		/*
		 * The library drops timeouts, but they leave a port that is up and leads nowhere.
		 */
		port->has_silent_peer = number && port_is_up(&port->facts);
		if (!number)
			port0 = port->facts;
	}
}

static bool convert_links(struct draft *draft, const ibnd_node_t *source, GError **error)
{
	for (int number = 1; number <= MIN(source->numports, MAX_PORT_NUMBER); number++) {
		const ibnd_port_t *peer =
			source->ports[number] ? source->ports[number]->remoteport : NULL;

		if (peer && !draft_link(draft, node_for(draft, source), number,
					node_for(draft, peer->node), peer->portnum, 0, error))
			return false;
	}
	return true;
}

/* Frees the library's fabric. */
static struct fabric *convert(ibnd_fabric_t *source, const char *name, int64_t time_us,
			      GError **error)
{
	g_autoptr(Draft) draft = draft_new(name);
	bool is_sound = true;

	for (ibnd_node_t *node = source->nodes; node && is_sound; node = node->next) {
		convert_node(draft, node);
		is_sound = draft_admit(draft, node_for(draft, node), error);
	}
	for (ibnd_node_t *node = source->nodes; node && is_sound; node = node->next)
		is_sound = convert_links(draft, node, error);
	if (source->from_node) {
		draft->origin = node_for(draft, source->from_node);
		draft->origin_port = decode_node_info(source->from_node->info).local_port;
	}
	draft->time_us = time_us;
	ibnd_destroy_fabric(source);
	if (is_sound && !draft->nodes->len)
		is_sound = fail(error, "%s gave no node", name);
	return is_sound ? draft_build(draft, false) : NULL;
}

struct fabric *ibnetdisc_load_cache(const char *path, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
	ibnd_fabric_t *source = NULL;
	struct stat status = { 0 };

	if (!file)
		return NULL;
	if (g_mapped_file_get_length(file) > MAX_DUMP_BYTES) {
		fail(error, "%s is larger than the limit of %u MiB", path, MAX_DUMP_BYTES >> 20);
		return NULL;
	}
	if (cache_is_safe((const uint8_t *)g_mapped_file_get_contents(file),
			  g_mapped_file_get_length(file)))
		source = ibnd_load_fabric(path, 0);
	if (!source) {
		fail(error, "%s: this ibnetdiscover cache is damaged or cut short", path);
		return NULL;
	}
	stat(path, &status);
	return convert(source, path, status.st_mtime * (int64_t)G_USEC_PER_SEC, error);
}

struct fabric *ibnetdisc_crawl(const char *device, int port, struct engine_limits limits,
			       uint64_t m_key, GError **error)
{
	g_autofree char *writable = g_strdup(device);
	int64_t time_us = snapshot_time_us();
	struct ibnd_config config = { .max_smps = limits.smp_window,
				      .timeout_ms = limits.timeout_ms,
				      .retries = limits.retries,
				      .flags = IBND_CONFIG_MLX_EPI,
				      .mkey = m_key };
	ibnd_fabric_t *source = ibnd_discover_fabric(writable, port, NULL, &config);
	struct label name = label_printf("%s/%d", device, port);

	if (source)
		return convert(source, name.text, time_us, error);
	fail(error, "libibnetdisc could not crawl from %s", name.text);
	return NULL;
}
