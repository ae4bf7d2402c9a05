// SPDX-License-Identifier: GPL-2.0
/* The idle_server example, driven over loopback by real connections. */

#include <netinet/in.h>
#include <sys/resource.h>

#include "util.h"

FIXTURE(server) {
	pid_t pid;
	int port;
};

FIXTURE_VARIANT(server) {
	const char *option;
};

FIXTURE_VARIANT_ADD(server, kernel) { "" };
FIXTURE_VARIANT_ADD(server, embedded) { "--embedded" };

FIXTURE_SETUP(server)
{
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 }));
}

FIXTURE_TEARDOWN(server)
{
	EXPECT_EQ(128 + SIGKILL, stop_child(self->pid));
}

#define START(idle_ms) do {								\
	int out[2];									\
											\
	ASSERT_EQ(0, pipe(out));							\
	self->pid = SPAWN(dup2(out[1], 1);						\
			  execlp("idle_server", "idle_server", variant->option, #idle_ms, NULL)); \
	ASSERT_EQ(1, fscanf(fdopen(out[0], "r"), "listening on port %d", &self->port));	\
} while (0)

static int dial(int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, {} };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	return connect(fd, &address, sizeof(address)) ? -1 : fd;
}

static bool echoes(int fd)
{
	char byte = 'x';

	return send(fd, &byte, 1, MSG_NOSIGNAL) == 1 && recv(fd, &byte, 1, 0) == 1;
}

static bool hung_up(int fd)
{
	char byte;

	return !recv(fd, &byte, 1, MSG_DONTWAIT);
}

/* Counted time, in which no stall of the host's can make a talker look idle. */
TEST_F(server, only_idle_connections_are_closed)
{
	int count = scaled(3000), fds[count];

	START(10000);
	for (int i = 0; i < count; i++) {
		fds[i] = dial(self->port);
		ASSERT_TRUE(echoes(fds[i]));
	}
	for (int round = 1; round <= 2; round++) {
		for (int i = 0; i < count; i++)
			REQUIRE(i % 3 ? !hung_up(fds[i]) : echoes(fds[i]));
		sleep_ns(6 * SEC);
	}
	for (int i = 0; i < count; i++)
		REQUIRE_EQ(i % 3 != 0, hung_up(fds[i]));
	sleep_ns(6 * SEC);
	for (int i = 0; i < count; i++)
		REQUIRE(hung_up(fds[i]));
}

/* The stopped server finds all at once an expiry, that connection's end, and a new one. */
TEST_F(server, a_reused_descriptor_is_not_closed)
{
	int leaver, talker, newcomer;

	START(1000);
	leaver = dial(self->port);
	talker = dial(self->port);
	ASSERT_TRUE(echoes(leaver));
	ASSERT_TRUE(echoes(talker));
	await_sleep(self->pid);
	kill(self->pid, SIGSTOP);
	sleep_ns(2 * SEC);
	close(leaver);
	ASSERT_EQ(1, send(talker, "x", 1, 0));
	newcomer = dial(self->port);
	kill(self->pid, SIGCONT);
	sleep_ns(100 * MS);

	ASSERT_TRUE(echoes(newcomer));
	ASSERT_TRUE(echoes(talker));
	ASSERT_FALSE(hung_up(newcomer));
}

TEST_HARNESS_MAIN
