// SPDX-License-Identifier: MIT
/*
 * An epoll echo server on loopback that closes idle connections.
 *
 *   idle_server [--embedded] IDLE_MS
 *
 * Each connection's timer is keyed by its descriptor, and pushed back on traffic.
 * The catch is that an event, once fetched, cannot be withdrawn: by the time it is
 * looked at, the connection may have spoken, or have been closed and its descriptor
 * reused. Either of those leaves the key pending, so an event counts only if its key
 * is not pending and its descriptor is open.
 */

#include <errno.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "example.h"

#define BATCH		256
#define MAX_FDS		65536

static struct twheel *wheel;
static int64_t idle_ns;
static bool connected[MAX_FDS];
static int epoll_fd;

static void watch(int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
}

static void hang_up(int fd)
{
	TRY(twheel_cancel(wheel, fd));
	connected[fd] = false;
	close(fd);
}

static void accept_all(int listener)
{
	int fd;

	while ((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0) {
		watch(fd);
		connected[fd] = true;
		TRY(twheel_add(wheel, fd, idle_ns));
	}
}

/* Returns false if there was nothing to hear. */
static bool echo(int fd)
{
	char data[512];
	ssize_t length = recv(fd, data, sizeof(data), 0);

	if (length < 0 && errno == EAGAIN)
		return false;
	if (length > 0 && send(fd, data, length, MSG_NOSIGNAL) == length)
		TRY(twheel_add(wheel, fd, idle_ns));
	else
		hang_up(fd);
	return true;
}

static void close_if_idle(int fd)
{
	/* It may have spoken and still be waiting its turn in epoll, so listen once more. */
	if (connected[fd] && !TRY(twheel_query(wheel, fd, NULL)) && !echo(fd))
		hang_up(fd);
}

static int listen_on_loopback(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);

	if (bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&address, &size))
		err(1, "listen");
	printf("listening on port %d\n", ntohs(address.sin_port));
	fflush(stdout);
	return fd;
}

static void serve_once(int listener)
{
	struct twheel_event expired[BATCH];
	struct epoll_event ready[BATCH];
	int count = epoll_wait(epoll_fd, ready, BATCH, -1);
	int expired_count = 0;
	bool knocking = false;

	for (int i = 0; i < count; i++) {
		int fd = ready[i].data.fd;

		if (fd == twheel_fd(wheel))
			expired_count = TRY(twheel_wait(wheel, expired, BATCH, 0));
		else if (fd == listener)
			knocking = true;
		else
			echo(fd);
	}
	if (knocking)
		accept_all(listener);
	for (int i = 0; i < expired_count; i++)
		close_if_idle(expired[i].key);
}

int main(int argc, char **argv)
{
	struct twheel_options options = { .backend = chosen_backend(argv) };
	struct rlimit files;
	int listener;

	idle_ns = atoi(argv[argc - 1]) * TWHEEL_MSEC;
	if (idle_ns <= 0)
		errx(2, "usage: idle_server [--embedded] IDLE_MS");
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max < MAX_FDS ? files.rlim_max : MAX_FDS;
	setrlimit(RLIMIT_NOFILE, &files);

	must_open(twheel_open(&wheel, &options));
	epoll_fd = epoll_create1(0);
	listener = listen_on_loopback();
	watch(twheel_fd(wheel));
	watch(listener);
	for (;;)
		serve_once(listener);
}
