/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ABI of /dev/twheel. These comments are its specification.
 *
 * Each open of /dev/twheel makes a new timer wheel; each open of
 * /dev/twheel-NAME joins the wheel published under that name. open() fails with
 * EMFILE at the user's cap on wheels.
 *
 * A timer is named by a 64-bit key of the caller's choice. It is pending from
 * its add until it is read or cancelled; a periodic or lease timer, until it is
 * cancelled. It is due on the first tick at or after its deadline.
 *
 * Each add begins an arming, which lasts until the timer ends or is added again.
 * Each event that is read from it is a delivery.
 *
 * Times are signed nanoseconds on the wheel's clock, as the calling process's
 * time namespace shows it. Structures have one layout in 32 and 64 bits.
 *
 * Errors that any call can give. A call that fails changes no timer.
 *
 *   ENOTTY  Unknown ioctl.
 *   EFAULT  Bad address.
 *   EINVAL  An unknown flag, a non-zero reserved field, a value out of range.
 *   EACCES  The file was not opened for this. Changing the wheel needs write
 *           access, looking at timers read access, and taking events both.
 *   ENOMEM  The machine or the caller's cgroup is out of memory.
 *   EDQUOT  The calling user, or all users together, are at their cap on memory.
 */
#ifndef _UAPI_LINUX_TWHEEL_H
#define _UAPI_LINUX_TWHEEL_H

#include <linux/ioctl.h>
#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define TWHEEL_VERSION		"1.1.0"

/* No clock reads more than this. A later deadline is reported as TWHEEL_NEVER. */
#define TWHEEL_TIME_MAX		0x4000000000000000LL
/* As a deadline or a delay: pending and cancellable, but never due. */
#define TWHEEL_NEVER		0x7fffffffffffffffLL
/* As a timeout: none. */
#define TWHEEL_FOREVER		TWHEEL_NEVER

#define TWHEEL_IOC_TYPE		0xD5

/* Settings */

#define TWHEEL_CLOCK_MONOTONIC	0
#define TWHEEL_CLOCK_BOOTTIME	1	/* also counts time in suspend */
#define TWHEEL_CLOCK_MANUAL	2	/* moves only by TWHEEL_IOC_ADVANCE */
#define TWHEEL_CLOCK_REALTIME	3	/* the wall clock, with its steps; since 1.1 */

#define TWHEEL_NO_CELLS		0x1u	/* refuse mmap(); order within a tick is then strict */

#define TWHEEL_TICK_MIN		10000LL			/* 10 us */
#define TWHEEL_TICK_MAX		3600000000000LL		/* 1 h */
#define TWHEEL_SLOTS_MIN	2
#define TWHEEL_SLOTS_MAX	4096
#define TWHEEL_DIRECT_KEYS_MAX	0x4000000u		/* 2^26 */

/**
 * struct twheel_settings - what is fixed for a wheel's life; zero is the default
 * @tick_ns: TWHEEL_TICK_MIN to TWHEEL_TICK_MAX. Default 1 ms.
 * @start_ns: The manual clock's first reading, 0 to TWHEEL_TIME_MAX. Zero for
 *	other clocks.
 * @clock: A TWHEEL_CLOCK_* value.
 * @flags: TWHEEL_NO_CELLS or 0. A CPU that cannot have cells gets that flag
 *	regardless. Bits 16 to 31 will always be refused: they are the library's.
 * @direct_keys: Keys below this are small, and index a table. The others are
 *	large, and are hashed. At most TWHEEL_DIRECT_KEYS_MAX. Default 2^22.
 * @max_timers: The most timers that may be pending. Default: no such limit.
 * @slots: Slots per level, lowest first, each TWHEEL_SLOTS_MIN to
 *	TWHEEL_SLOTS_MAX, then zeros. Default 256, 64, 64, 64, 64. The wheel
 *	adds levels above these until every deadline fits.
 * @reserved: Zero.
 */
struct twheel_settings {
	int64_t tick_ns;
	int64_t start_ns;
	uint32_t clock;
	uint32_t flags;
	uint32_t direct_keys;
	uint32_t max_timers;
	uint16_t slots[8];
	uint64_t reserved[4];
};

/*
 * Fix the settings. Optional: read(), mmap() and any ioctl other than
 * TWHEEL_IOC_INFO and TWHEEL_IOC_UNPUBLISH fix the defaults on first use.
 *
 *   EBUSY  The settings are already fixed.
 */
#define TWHEEL_IOC_SETUP	_IOW(TWHEEL_IOC_TYPE, 0x80, struct twheel_settings)

#define TWHEEL_INFO_FIXED	0x1u	/* TWHEEL_IOC_SETUP would give EBUSY */
#define TWHEEL_INFO_V1_1	0x2u	/* the module has all that is marked "since 1.1" */

/**
 * struct twheel_info - a wheel's settings and clock
 * @settings: With the defaults filled in.
 * @now: The clock's reading.
 * @time_offset: The caller's time less the host's. Zero outside a time
 *	namespace and on the manual and wall clocks. Ticks fall on whole multiples
 *	of the tick in the host's time.
 * @map_size: How many bytes of cells there are for small keys.
 * @id: Names the wheel in fdinfo and in tracepoints.
 * @cell_format: TWHEEL_CELL_FORMAT, or 0 for no cells. A program that does not
 *	know the value must leave the cells alone and use ioctls.
 * @flags: TWHEEL_INFO_* bits. Ignore unknown ones.
 * @reserved: Ignore.
 */
struct twheel_info {
	struct twheel_settings settings;
	int64_t now;
	int64_t time_offset;
	uint64_t map_size;
	uint64_t id;
	uint32_t cell_format;
	uint32_t flags;
	uint64_t reserved[5];
};

/* Needs neither read nor write access. */
#define TWHEEL_IOC_INFO		_IOR(TWHEEL_IOC_TYPE, 0x81, struct twheel_info)

/* Adding and cancelling */

#define TWHEEL_OP_ADD		1
#define TWHEEL_OP_CANCEL	2

#define TWHEEL_ABSOLUTE		0x01u	/* time_ns is a deadline, not a delay */
#define TWHEEL_LEASE		0x02u	/* count each period from the read */
#define TWHEEL_MOVE		0x04u	/* keep the timer's period or lease; since 1.1 */
#define TWHEEL_RENEW		0x08u	/* keep the lease and the arming; since 1.1 */

/* Conditions, with the error when one does not hold. */
#define TWHEEL_IF_PENDING	0x10u	/* ENOENT: the key is not pending */
#define TWHEEL_IF_ABSENT	0x20u	/* EEXIST: the key is pending */
#define TWHEEL_IF_EARLIER	0x40u	/* EALREADY: it is pending, and no later */
#define TWHEEL_IF_DEADLINE	0x80u	/* ENOENT, or ESTALE: not if_deadline */
#define TWHEEL_IF_NOT_DUE	0x100u	/* ENOENT, or ETIME: its deadline has come; since 1.1 */
#define TWHEEL_IF_TOKEN		0x200u	/* ENOENT, or ESTALE: another arming; since 1.1 */

/**
 * struct twheel_op - an add or a cancel
 * @key: The timer.
 * @time_ns: A delay from now, or with TWHEEL_ABSOLUTE a deadline. A delay of
 *	zero or less, or a deadline whose tick has come, is due at once. A delay
 *	becomes a deadline when it is added, on the wall clock too.
 * @period_ns: Zero for a one-shot timer, else positive. Deadline n of a periodic
 *	timer is its first plus n periods. With TWHEEL_LEASE, which needs a
 *	period, the next deadline is one period after each event is read.
 * @if_deadline: With TWHEEL_IF_DEADLINE, what the timer's deadline must be. A
 *	periodic or lease timer also matches any time from the earliest to the
 *	latest deadline that its arming has delivered. With TWHEEL_IF_TOKEN, the
 *	token of an event of that arming, which is the exact test. Otherwise zero.
 * @opcode: TWHEEL_OP_ADD or TWHEEL_OP_CANCEL.
 * @flags: TWHEEL_ABSOLUTE; one of TWHEEL_LEASE, TWHEEL_MOVE and TWHEEL_RENEW; and
 *	conditions, all of which must hold. TWHEEL_IF_ABSENT goes with nothing that
 *	needs a pending timer, nor TWHEEL_IF_TOKEN with TWHEEL_IF_DEADLINE.
 * @result: Ignored on input. A batch sets it to 1 if a timer was pending, 0 if
 *	none was, or a negative errno.
 *
 * An add replaces a pending timer. Both that and a cancel withdraw an expiry that
 * nobody has read. A cancel has zero in @time_ns and @period_ns, and no flags but
 * TWHEEL_IF_PENDING, TWHEEL_IF_DEADLINE, TWHEEL_IF_NOT_DUE and TWHEEL_IF_TOKEN.
 *
 * An add with TWHEEL_MOVE or TWHEEL_RENEW has zero in @period_ns, and gives ENOENT
 * if the key is not pending. A move begins a new arming, so earlier events no
 * longer match it. A renewal only sets the next deadline of a lease timer. It
 * gives EINVAL for another kind of timer, and ESTALE if the arming has delivered
 * no event yet.
 */
struct twheel_op {
	uint64_t key;
	int64_t time_ns;
	int64_t period_ns;
	int64_t if_deadline;
	uint16_t opcode;
	uint16_t flags;
	int32_t result;
};

/*
 * Carry out one operation, whose opcode must be the ioctl's own. Returns 1 if a
 * timer was pending and 0 if none was. Besides the errors of the conditions:
 *
 *   ENOSPC  The add would exceed max_timers, or TWHEEL_POOL_SIZE large keys.
 */
#define TWHEEL_IOC_ADD		_IOW(TWHEEL_IOC_TYPE, 0x82, struct twheel_op)
#define TWHEEL_IOC_CANCEL	_IOW(TWHEEL_IOC_TYPE, 0x83, struct twheel_op)

/**
 * struct twheel_batch_args - many operations in one call
 * @ops: The address of a writable array of struct twheel_op.
 * @count: Its length, at most 2^31 - 1.
 * @flags: Zero.
 */
struct twheel_batch_args {
	uint64_t ops;
	uint32_t count;
	uint32_t flags;
};

/*
 * Carry out operations in order, each atomically. One that fails does not stop
 * the rest. Returns how many were looked at and given a result: all of them,
 * unless part of the array is at a bad address or the caller is killed. If the
 * array is unmapped during the call, a few more than that may have been done.
 */
#define TWHEEL_IOC_BATCH	_IOW(TWHEEL_IOC_TYPE, 0x84, struct twheel_batch_args)

/*
 * End every timer. One that is added during the call may survive it. The argument
 * is 0. Since 1.1.
 */
#define TWHEEL_IOC_CLEAR	_IO(TWHEEL_IOC_TYPE, 0x8e)

/* Taking events */

#define TWHEEL_EVENT_LEASE	0x1u
#define TWHEEL_EVENT_PERIODIC	0x2u

/**
 * struct twheel_event - an expiry
 * @key: The timer.
 * @deadline: The deadline that was asked for, to the nanosecond.
 * @count: For a periodic timer, how many deadlines from @deadline on had come by
 *	the last tick. Otherwise 1.
 * @token: Names the arming of a periodic or lease timer. A wheel repeats a token
 *	only after 2^32 - 1 such armings. Zero for a one-shot timer. Since 1.1.
 * @attempt: Counts the arming's deliveries, from 1 up to 65535. Since 1.1.
 * @flags: TWHEEL_EVENT_* bits. Ignore unknown ones. Since 1.1.
 *
 * Events come in tick order, and within a tick in the order of adding; an overdue
 * timer goes behind what is already due. Each goes to exactly one reader. A step
 * back of the wall clock withdraws no event, and may change the order within a
 * tick of the timers that are pending.
 *
 * read() returns whole events, and blocks for the first unless the file is
 * O_NONBLOCK. It never returns 0. An event that could not be copied out whole
 * stays in the wheel. poll() gives POLLIN while there is an event, or POLLERR if
 * the file lacks the access to take one.
 *
 *   EINVAL  The buffer is smaller than one event.
 *   EAGAIN  There is no event, and the file is O_NONBLOCK.
 *   EINTR   A signal handler without SA_RESTART ran.
 */
struct twheel_event {
	uint64_t key;
	int64_t deadline;
	uint64_t count;
	uint32_t token;
	uint16_t attempt;
	uint16_t flags;
};

#define TWHEEL_WAIT_ONLY	0x1u	/* take nothing; since 1.1 */

/**
 * struct twheel_wait_args - a read with a timeout
 * @events: The address of an array of struct twheel_event.
 * @timeout_ns: In real time, whatever the wheel's clock. Zero or less does not
 *	block; TWHEEL_FOREVER has no limit. A signal leaves the time that remains
 *	here, so the call can be repeated as it is.
 * @stop: Zero, or the address of a uint32_t that ends the wait when it is not
 *	zero. Whoever sets it then calls TWHEEL_IOC_WAKE.
 * @count: The array's length, at least 1.
 * @flags: Zero, or TWHEEL_WAIT_ONLY to return 1 once there is an event and leave
 *	it in the wheel. That wakes one caller for each event, unlike poll(). If
 *	the event is still there a tenth of a second later, the next is woken.
 */
struct twheel_wait_args {
	uint64_t events;
	int64_t timeout_ns;
	uint64_t stop;
	uint32_t count;
	uint32_t flags;
};

/*
 * Returns the number of events, or 0 on timeout. Ignores O_NONBLOCK.
 *
 *   EINTR      A signal handler ran.
 *   ESHUTDOWN  The word at stop is not zero.
 */
#define TWHEEL_IOC_WAIT		_IOWR(TWHEEL_IOC_TYPE, 0x85, struct twheel_wait_args)

/* Make every blocked TWHEEL_IOC_WAIT look at its stop word. The argument is 0. */
#define TWHEEL_IOC_WAKE		_IO(TWHEEL_IOC_TYPE, 0x86)

/*
 * Move the manual clock forward by zero or more nanoseconds. All that is due can
 * be read when the call returns.
 *
 *   EOPNOTSUPP  The clock is not manual.
 *   ERANGE      The clock would pass TWHEEL_TIME_MAX.
 */
#define TWHEEL_IOC_ADVANCE	_IOW(TWHEEL_IOC_TYPE, 0x87, int64_t)

/* Looking, which consumes nothing */

#define TWHEEL_ENTRY_LEASE	0x1u
#define TWHEEL_ENTRY_EXPIRED	0x2u	/* its event is waiting to be read */

/**
 * struct twheel_entry - a pending timer
 * @key: The timer.
 * @deadline: Its next deadline, or TWHEEL_NEVER.
 * @period_ns: Zero for a one-shot timer.
 * @flags: TWHEEL_ENTRY_* bits. Ignore unknown ones.
 * @attempts: How many events its arming has delivered, up to 65535. Since 1.1.
 */
struct twheel_entry {
	uint64_t key;
	int64_t deadline;
	int64_t period_ns;
	uint32_t flags;
	uint32_t attempts;
};

/*
 * Given an entry that is zero but for its key, fill in the rest and return 1, or
 * return 0 if the key is not pending.
 */
#define TWHEEL_IOC_QUERY	_IOWR(TWHEEL_IOC_TYPE, 0x88, struct twheel_entry)

#define TWHEEL_LIST_END		0xffffffffffffffffULL

/**
 * struct twheel_list_args - one step of a listing
 * @entries: The address of an array of struct twheel_entry.
 * @cursor: Zero at first, then as the last call left it. TWHEEL_LIST_END when
 *	the listing is over.
 * @count: The array's length, at least 1.
 * @flags: Zero.
 */
struct twheel_list_args {
	uint64_t entries;
	uint64_t cursor;
	uint32_t count;
	uint32_t flags;
};

/*
 * Returns the number of entries, which can be 0 before the end. The order is
 * unspecified. A key that stays pending throughout is listed exactly once.
 */
#define TWHEEL_IOC_LIST		_IOWR(TWHEEL_IOC_TYPE, 0x89, struct twheel_list_args)

/*
 * When the next event will be readable: a tick, the clock's reading if that has
 * come, or TWHEEL_NEVER. Returns 1 if the time is exact. Returns 0 if the timers
 * changed faster than they could be searched; no event comes before the time given.
 */
#define TWHEEL_IOC_NEXT		_IOR(TWHEEL_IOC_TYPE, 0x8a, int64_t)

#define TWHEEL_LEVELS_MAX	16

/**
 * struct twheel_level_stats - one level of the wheel
 * @slot_ns: The time that one slot covers.
 * @timers: How many entries are filed here. A timer that was moved or cancelled
 *	leaves its old entry until the wheel meets it.
 * @slots: Slots per revolution. The level holds two revolutions.
 * @occupied: Slots that hold an entry, at most twice @slots.
 */
struct twheel_level_stats {
	int64_t slot_ns;
	uint64_t timers;
	uint32_t slots;
	uint32_t occupied;
};

/**
 * struct twheel_stats - a wheel's state, and its work since it was made
 * @timers: Pending timers. Counting them takes time in proportion to their number.
 * @ready: Events waiting to be read.
 * @memory: Bytes held.
 * @expiries: Timers that came due.
 * @moves: Cascades of one timer down one level.
 * @visits: Timers found cancelled or postponed through their cells.
 * @timer_runs: Runs from an hrtimer.
 * @worker_runs: Runs of the worker that helps with what is beyond their budget.
 * @oldest_event_ns: How long past its deadline the first unread event is, or zero.
 *	Since 1.1.
 * @files: How many times the wheel is open, the caller's file included. Since 1.1.
 * @reserved: Ignore.
 * @level_count: How many of @levels are in use.
 * @levels: Lowest first.
 */
struct twheel_stats {
	uint64_t timers;
	uint64_t ready;
	uint64_t memory;
	uint64_t expiries;
	uint64_t moves;
	uint64_t visits;
	uint64_t timer_runs;
	uint64_t worker_runs;
	int64_t oldest_event_ns;
	uint64_t files;
	uint64_t reserved[5];
	uint64_t level_count;
	struct twheel_level_stats levels[TWHEEL_LEVELS_MAX];
};

#define TWHEEL_IOC_STATS	_IOR(TWHEEL_IOC_TYPE, 0x8b, struct twheel_stats)

/* Named wheels */

#define TWHEEL_NAME_MAX		63
#define TWHEEL_NAME_CHARS	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

/**
 * struct twheel_name_args - the node /dev/twheel-NAME
 * @name: 1 to TWHEEL_NAME_MAX of TWHEEL_NAME_CHARS, padded with zeros.
 * @mode: The node's permissions, within 0777; zero means 0600. Zero to unpublish.
 * @flags: Zero.
 */
struct twheel_name_args {
	char name[TWHEEL_NAME_MAX + 1];
	uint32_t mode;
	uint32_t flags;
};

/*
 * Give this wheel a node, owned by the caller. The wheel then lives, and keeps
 * the module loaded, with no process attached.
 *
 *   EPERM   The caller lacks CAP_SYS_ADMIN.
 *   EEXIST  The name is taken.
 */
#define TWHEEL_IOC_PUBLISH	_IOW(TWHEEL_IOC_TYPE, 0x8c, struct twheel_name_args)

/*
 * Remove a name, through any twheel file. As after unlink(), open files keep
 * working.
 *
 *   EPERM   The caller lacks CAP_SYS_ADMIN.
 *   ENOENT  There is no such name.
 */
#define TWHEEL_IOC_UNPUBLISH	_IOW(TWHEEL_IOC_TYPE, 0x8d, struct twheel_name_args)

/* Cells: starting, moving and cancelling without a system call */

#define TWHEEL_CELL_FORMAT	2

/*
 * What mmap() offers, by offset. It needs read and write access. A page that the
 * wheel has no use for reads as zeros, which send the caller to an ioctl.
 *
 *   EINVAL  The mapping is not MAP_SHARED, or reaches past the end of its area.
 *   EACCES  The mapping is writable and the area is not.
 *   ENODEV  The wheel has no cells.
 */
#define TWHEEL_MAP_CELLS	0x000000000LL	/* cells of small keys, by key */
#define TWHEEL_MAP_POOL		0x040000000LL	/* cells of large keys */
#define TWHEEL_MAP_LOG		0x080000000LL	/* struct twheel_log */
#define TWHEEL_MAP_NODES	0x0c0000000LL	/* a node for each cell of the pool; read-only */
#define TWHEEL_MAP_BUCKETS	0x100000000LL	/* uint32_t cell numbers; read-only */

/*
 * A small key is its cell's number. The pool's cells are numbered from
 * TWHEEL_POOL_FIRST. The pool, the nodes and the buckets have TWHEEL_POOL_SIZE
 * elements each.
 */
#define TWHEEL_POOL_FIRST	0x4000000u
#define TWHEEL_POOL_SIZE	0x3000000u

#define TWHEEL_CELL_ARMED	0x1u
#define TWHEEL_CELL_OPEN	0x2u
#define TWHEEL_CELL_SHIFT	2
/* The word of a small key with no timer: open, not armed, and the largest deadline. */
#define TWHEEL_CELL_VACANT	0xfffffffffffffffeULL

/**
 * struct twheel_cell - a timer's state, in memory shared with the kernel
 * @word: A deadline << TWHEEL_CELL_SHIFT, with TWHEEL_CELL_ARMED and
 *	TWHEEL_CELL_OPEN. Times in the mapping are the host's: see time_offset.
 * @stamp: Only the kernel changes it, and never to a value that it has had
 *	while the cell was open. It changes when the cell is drained from the log,
 *	when an ioctl adds its timer, and before it opens again after an event.
 *
 * Anyone may raise the deadline of an open cell. To lower it, log the cell first.
 * So to make a one-shot timer with a deadline in [0, TWHEEL_TIME_MAX - 1), read
 * @stamp and then @word, each with acquire ordering, and if the cell is open:
 *
 *   - if the deadline is not before the word's, compare-and-swap in a word with
 *     that deadline and both bits;
 *   - else append the cell to the log, then check that the deadline is not before
 *     the log's horizon, then do the same with one 16-byte compare-and-swap that
 *     also checks @stamp and leaves it as it is.
 *
 * To cancel, if the cell is open: if it is not armed, nothing is pending. Else,
 * unless the log has TWHEEL_LOG_NO_CANCEL, compare-and-swap TWHEEL_CELL_ARMED away.
 *
 * For a large key, check the key in the cell's node after reading the cell, and
 * swap all 16 bytes every time.
 *
 * The old word's TWHEEL_CELL_ARMED says whether a timer was pending. After a
 * failed swap, start over. In every other case use an ioctl. A timer that is
 * re-armed through its cell may come anywhere within its tick.
 */
struct twheel_cell {
	uint64_t word;
	uint64_t stamp;
} __attribute__((aligned(16)));

#define TWHEEL_LOG_SLOTS	256
#define TWHEEL_LOG_NO_CANCEL	0x1u	/* in flags: the kernel must see every cancel */

/* A slot holds a position, and once it is filled a cell's number and these bits. */
#define TWHEEL_LOG_FILLED	0x1u
#define TWHEEL_LOG_IN_ORDER	0x2u	/* queue it behind the earlier adds for its tick */
#define TWHEEL_LOG_CELL_SHIFT	2
#define TWHEEL_LOG_POSITION_SHIFT 29

/**
 * struct twheel_log - a ring of the cells whose deadlines may have been lowered
 * @horizon: The earliest deadline for which the log will be read in time.
 * @now: The manual clock's reading.
 * @secret: The multiplier of the hash: see struct twheel_node.
 * @buckets: How many buckets are in use.
 * @flags: TWHEEL_LOG_NO_CANCEL or 0.
 * @reserved: Ignore.
 * @tail: A hint at the first position that has not been filled.
 * @padding: Ignore.
 * @slots: Position p is slot p % TWHEEL_LOG_SLOTS.
 *
 * The kernel offers position p by storing p << TWHEEL_LOG_POSITION_SHIFT in its
 * slot. To append, start at @tail and fill the slot with one fully ordered
 * compare-and-swap from that value; then store p + 1 in @tail. If the slot has
 * been filled for p already, try p + 1. If it holds another position, use an
 * ioctl. Set TWHEEL_LOG_IN_ORDER when the cell's word was TWHEEL_CELL_VACANT.
 */
struct twheel_log {
	int64_t horizon;
	int64_t now;
	uint64_t secret;
	uint32_t buckets;
	uint32_t flags;
	uint64_t reserved[4];
	uint64_t tail;
	uint64_t padding[7];
	uint64_t slots[TWHEEL_LOG_SLOTS];
} __attribute__((aligned(8)));

/**
 * struct twheel_node - a large key, in the index that leads to its cell
 * @key: The key.
 * @child: Cell numbers, or 0 for none.
 *
 * A key's hash is bswap64(bswap64(key * secret) * secret). With 2^n the largest
 * power of two in the log's buckets, the hash's low n + 1 bits are its bucket if
 * that would be in use with bit n set; otherwise its low n bits are. The bucket
 * is the root of a tree, in which each following bit chooses a child.
 *
 * The index changes while it is searched, so give up after 64 nodes, and use an
 * ioctl for a key that is not found.
 */
struct twheel_node {
	uint64_t key;
	uint32_t child[2];
} __attribute__((aligned(8)));

#endif /* _UAPI_LINUX_TWHEEL_H */
