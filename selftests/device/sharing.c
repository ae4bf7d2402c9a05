// SPDX-License-Identifier: GPL-2.0
/* One wheel in several processes: by fork, exec, SCM_RIGHTS and name. */

#include <linux/capability.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "device.h"
#include "syscalls.h"

FIXTURE(shared) {
	struct twheel *wheel;
	int fd;
};

FIXTURE_SETUP(shared)
{
	ASSERT_EQ(0, twheel_open(&self->wheel,
				 &(struct twheel_options){ .clock = TWHEEL_CLOCK_MANUAL }));
	self->fd = twheel_fd(self->wheel);
	ASSERT_EQ(0, twheel_add(self->wheel, 1, MS));
}

FIXTURE_TEARDOWN(shared)
{
	twheel_unpublish("test");
}

/* What the other process does: push key 1 back to 5 ms, with no system call. */
static int push_back(struct twheel *wheel)
{
	be_traced();
	return twheel_add(wheel, 1, 5 * MS) != 1;
}

static int attach_and_push_back(int fd)
{
	struct twheel *wheel;

	return twheel_attach(&wheel, fd) || close(fd) || push_back(wheel);
}

#define PUSHED_BACK_BY(child) do {						\
	ASSERT_EQ(0, count_syscalls(child));					\
	ASSERT_EQ(0, advance(self->fd, 5 * MS - 1));				\
	ASSERT_EQ(0, drain(self->fd));						\
	ASSERT_EQ(0, advance(self->fd, 1));					\
	ASSERT_EQ(1, drain(self->fd));						\
} while (0)

TEST_F(shared, by_fork)
{
	PUSHED_BACK_BY(SPAWN(push_back(self->wheel)));
}

TEST_F(shared, by_exec)
{
	PUSHED_BACK_BY(SPAWN(dup2(self->fd, 99); execl("/proc/self/exe", "attach", NULL)));
}

/* Sends @fd if it is one, else returns the one received. */
static int pass_fd(int socket, int fd)
{
	alignas(8) char space[CMSG_SPACE(sizeof(fd))] = {};
	char byte = 0;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, 1 },
		.msg_iovlen = 1,
		.msg_control = space,
		.msg_controllen = sizeof(space),
	};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	if ((fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)) != 1)
		return -1;
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

TEST_F(shared, by_scm_rights)
{
	int pair[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	ASSERT_EQ(self->fd, pass_fd(pair[0], self->fd));
	PUSHED_BACK_BY(SPAWN(twheel_close(self->wheel); become(USER);
			     attach_and_push_back(pass_fd(pair[1], -1))));
}

static int open_named(struct twheel **wheel, struct twheel_options options)
{
	options.name = "test";
	return twheel_open(wheel, &options);
}

#define OPEN_NAMED(...)	open_named(&named, (struct twheel_options){ __VA_ARGS__ })

TEST_F(shared, by_name)
{
	struct twheel *named;

	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0666));
	PUSHED_BACK_BY(SPAWN(become(USER) || OPEN_NAMED() || push_back(named)));
}

TEST_F(shared, a_name_keeps_a_wheel_and_removal_is_like_unlink)
{
	struct twheel *named, *again;

	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0));
	ASSERT_EQ(-EEXIST, twheel_publish(self->wheel, "test", 0));
	twheel_close(self->wheel);
	ASSERT_EQ(0, OPEN_NAMED(.clock = TWHEEL_CLOCK_MANUAL, .tick_ns = MS));
	ASSERT_EQ(-EBUSY, call(twheel_fd(named), TWHEEL_IOC_SETUP, SETTINGS()));

	ASSERT_EQ(0, twheel_unpublish("test"));
	ASSERT_EQ(-ENOENT, twheel_unpublish("test"));
	ASSERT_EQ(-ENOENT, open_named(&again, (struct twheel_options){}));
	ASSERT_EQ(0, twheel_advance(named, MS));
	ASSERT_EQ(1, drain(twheel_fd(named)));
}

TEST_F(shared, a_setting_that_disagrees_is_an_error)
{
	struct twheel *named;

	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.tick_ns = SEC));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.clock = TWHEEL_CLOCK_BOOTTIME));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.clock = TWHEEL_CLOCK_MANUAL, .start_ns = 1));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.slots = { 256, 64 }));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.max_timers = 5));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.direct_keys = 5));
	ASSERT_EQ(-EINVAL, OPEN_NAMED(.flags = TWHEEL_NO_CELLS));
}

TEST_F(shared, the_node_decides_who_may_do_what)
{
	struct twheel_event event;
	struct twheel *named;

	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0));
	ASSERT_EQ(EACCES, reap(SPAWN(become(USER); -OPEN_NAMED(.flags = TWHEEL_READ_ONLY))));
	ASSERT_EQ(0, chmod("/dev/twheel-test", 0644));
	ASSERT_EQ(0, seteuid(USER));

	ASSERT_EQ(-EACCES, OPEN_NAMED());
	ASSERT_EQ(0, OPEN_NAMED(.flags = TWHEEL_READ_ONLY));
	ASSERT_EQ(1, twheel_query(named, 1, NULL));
	ASSERT_EQ(0, twheel_now(named));
	ASSERT_EQ(-EACCES, twheel_add(named, 1, HOUR));
	ASSERT_EQ(-EACCES, twheel_cancel(named, 1));
	ASSERT_EQ(-EACCES, twheel_wait(named, &event, 1, 0));
	ASSERT_EQ(-EPERM, twheel_publish(self->wheel, "mine", 0));
	ASSERT_EQ(-EPERM, twheel_unpublish("test"));
	ASSERT_EQ(0, seteuid(0));
}

static int watch_exclusively(int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET | EPOLLEXCLUSIVE };
	int epoll = epoll_create1(0);

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		return 1;
	for (;;)
		epoll_wait(epoll, &event, 1, -1);
}

TEST_F(shared, an_onlooker_cannot_take_a_readers_wake_up)
{
	struct pollfd onlooker = { .events = POLLIN };
	struct twheel_event event;
	pid_t watcher, reader;

	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0644));
	onlooker.fd = open("/dev/twheel-test", O_RDONLY);
	watcher = SPAWN(watch_exclusively(onlooker.fd));
	await_sleep(watcher);
	reader = SPAWN(alarm(20); read(self->fd, &event, EVENT_SIZE));
	await_sleep(reader);
	ASSERT_EQ(0, advance(self->fd, MS));
	EXPECT_EQ(EVENT_SIZE, reap(reader));
	ASSERT_EQ(128 + SIGKILL, stop_child(watcher));
	ASSERT_EQ(1, poll(&onlooker, 1, 0));
	ASSERT_EQ(POLLERR, onlooker.revents);
}

TEST_F(shared, a_node_belongs_to_its_creator)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct caps[2] = { { 1 << CAP_SYS_ADMIN, 1 << CAP_SYS_ADMIN, 0 } };
	struct stat node;

	ASSERT_EQ(0, prctl(PR_SET_KEEPCAPS, 1));
	ASSERT_EQ(0, become(USER));
	ASSERT_EQ(0, syscall(SYS_capset, &header, caps));
	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0));
	ASSERT_EQ(0, stat("/dev/twheel-test", &node));
	ASSERT_TRUE(node.st_uid == USER && node.st_gid == USER && node.st_mode == (S_IFCHR | 0600));
}

TEST_F(shared, a_node_by_another_name_reaches_no_wheel)
{
	struct stat node;

	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0666));
	ASSERT_EQ(0, stat("/dev/twheel-test", &node));
	ASSERT_EQ(0, twheel_unpublish("test"));
	ASSERT_EQ(0, twheel_publish(self->wheel, "test", 0600));
	ASSERT_EQ(0, mknod("/dev/stale", S_IFCHR | 0666, node.st_rdev));
	EXPECT_EQ(-ENODEV, sys(open("/dev/stale", O_RDWR)));
	unlink("/dev/stale");
}

TEST_F(shared, bad_names_and_modes)
{
	char longest[TWHEEL_NAME_MAX + 2] = {};
	const char *const bad[] = { "", "a/b", "a b", "..", "a\n", "\xc3\xa9", longest };

	memset(longest, 'x', TWHEEL_NAME_MAX + 1);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(-EINVAL, name_call(self->fd, TWHEEL_IOC_PUBLISH, bad[i], 0));
		ASSERT_EQ(-EINVAL, name_call(self->fd, TWHEEL_IOC_UNPUBLISH, bad[i], 0));
	}
	ASSERT_EQ(-EINVAL,
		  call(self->fd, TWHEEL_IOC_PUBLISH, &(struct twheel_name_args){ .name = "a\0b" }));
	ASSERT_EQ(-EINVAL, name_call(self->fd, TWHEEL_IOC_PUBLISH, "a", 04755));
	ASSERT_EQ(-EINVAL, name_call(self->fd, TWHEEL_IOC_UNPUBLISH, "a", 0600));
	ASSERT_EQ(0, twheel_publish(self->wheel, longest + 1, 0));
	ASSERT_EQ(0, twheel_unpublish(longest + 1));
}

static int tally_events(struct twheel *wheel, unsigned char *tally)
{
	struct twheel_event events[7];
	int count;

	while ((count = twheel_wait(wheel, events, 7, TWHEEL_FOREVER)) > 0)
		while (count--)
			__atomic_fetch_add(&tally[events[count].key - 2], 1, __ATOMIC_RELAXED);
	return 1;
}

TEST_F(shared, each_event_goes_to_one_reader)
{
	long total = scaled(50000);
	unsigned char *tally = shared_memory(total);
	pid_t readers[4];

	ASSERT_EQ(1, twheel_cancel(self->wheel, 1));
	for (int i = 0; i < 4; i++)
		readers[i] = SPAWN(tally_events(self->wheel, tally));
	ASSERT_EQ(0, apply_to_many(self->fd, ADD(.key = 2, .time_ns = SEC), total, 1));
	ASSERT_EQ(0, advance(self->fd, SEC));
	while (stats_of(self->fd).timers)
		sleep_ns(10 * MS);
	for (int i = 0; i < 4; i++) {
		await_sleep(readers[i]);
		stop_child(readers[i]);
	}
	for (long i = 0; i < total; i++)
		REQUIRE_EQ(1, tally[i]);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "attach"))
		_exit(attach_and_push_back(99));
	return test_harness_run(argc, argv);
}
