#include "replay.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	KEY_SIZE = 32,
	SMP_NODE_DESCRIPTION = 0x10,
	NODE_INFO_LOCAL_PORT = MAD_DATA + 36,
	PORT_INFO_LOCAL_PORT = MAD_DATA + 28,
};

struct answer {
	uint8_t key[KEY_SIZE], mad[MAD_SIZE];
};

static const struct answer *answers;
static size_t answer_count;

bool replay_is_on(void)
{
	char path[PATH_MAX];

	if (!fabric->is_replay || answers)
		return fabric->is_replay;
	snprintf(path, sizeof(path), "%s/capture.answers", fabric_folder);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);

	answers = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (answers == MAP_FAILED)
		give_up(path);
	answer_count = size / sizeof(*answers);
	close(fd);
	return true;
}

/* An SMP asks the same by LID as by a directed route. */
static void key_of(const struct packet *request, const struct port *target, uint8_t *key)
{
	int attribute = attribute_of(request);
	bool is_of_port = is_smp(request) && !target->on_switch && attribute != SMP_PORT_INFO &&
			  attribute != SMP_NODE_DESCRIPTION;

	put_be(key, 4, target - fabric->ports - (is_of_port ? 0 : target->number));
	key[5] = is_smp(request) ? CLASS_SMI_DIRECT : class_of(request);
	put_be(key + 6, 2, attribute);
	if (is_smp(request) && attribute == SMP_PORT_INFO)
		key[11] = request->mad[MAD_MODIFIER + 3] ?: target->on_switch ? 0 : target->number;
	else
		memcpy(key + 8, request->mad + MAD_MODIFIER, 4);
	if (class_of(request) == CLASS_PERF)
		key[12] = attribute == PERF_CLASS_PORT_INFO ? 0 : request->mad[MAD_DATA + 1];
	else if (!is_smp(request))
		memcpy(key + 12, request->mad + 32, 16);
}

static int compare_keys(const void *key, const void *answer)
{
	return memcmp(key, answer, KEY_SIZE);
}

bool replay_answer(const struct packet *request, const struct port *target, struct packet *reply)
{
	uint8_t key[KEY_SIZE] = { 0 };

	key_of(request, target, key);

	const struct answer *answer =
		method_of(request) == METHOD_GET
			? bsearch(key, answers, answer_count, sizeof(*answers), compare_keys)
			: NULL;

	if (answer && !answer->mad[0])
		return false;
	*reply = *request;
	reply->header.length = sizeof(*reply);
	reply->mad[3] = METHOD_RESPONSE | METHOD_GET;
	set_status(reply, answer ? (int)get_be(answer->mad + MAD_STATUS, 2) & ~STATUS_DIRECTION
				 : STATUS_UNSUPPORTED_ATTRIBUTE);
	if (answer && is_smp(request))
		memcpy(reply->mad + MAD_DATA, answer->mad + MAD_DATA, SMP_DATA_SIZE);
	else if (answer)
		memcpy(reply->mad + 32, answer->mad + 32, MAD_SIZE - 32);
	if (class_of(request) == CLASS_SMI_DIRECT && attribute_of(request) == SMP_NODE_INFO)
		reply->mad[NODE_INFO_LOCAL_PORT] = target->number;
	if (class_of(request) == CLASS_SMI_DIRECT && attribute_of(request) == SMP_PORT_INFO)
		reply->mad[PORT_INFO_LOCAL_PORT] = target->number;
	return true;
}
