/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's helpers that the core uses, for building it in userspace. */
#ifndef TW_HOSTED_H
#define TW_HOSTED_H

#include <errno.h>
#include <limits.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/types.h>
#include <time.h>

typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define U16_MAX		UINT16_MAX
#define U32_MAX		UINT32_MAX
#define U64_MAX		UINT64_MAX
#define S64_MAX		INT64_MAX
#define S64_MIN		INT64_MIN

#ifndef __always_inline
#define __always_inline	inline __attribute__((__always_inline__))
#endif
#define noinline	__attribute__((__noinline__))
#define __aligned(n)	__attribute__((__aligned__(n)))
#define __packed	__attribute__((__packed__))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

#define ARRAY_SIZE(array)		(sizeof(array) / sizeof((array)[0]))
#define container_of(ptr, type, member)	((type *)((uintptr_t)(ptr) - offsetof(type, member)))

/* The core passes these no argument with a side effect. */
#define min(a, b)		MIN(a, b)
#define max(a, b)		MAX(a, b)
#define min_t(type, a, b)	MIN((type)(a), (type)(b))
#define max_t(type, a, b)	MAX((type)(a), (type)(b))
#define clamp(n, low, high)	MIN(MAX(n, low), high)

#define check_add_overflow(a, b, sum)	ckd_add(sum, a, b)
#define ilog2(n)		(63 ^ __builtin_clzll(n))
#define __ffs(n)		__builtin_ctzl(n)
#define swab64(n)		__builtin_bswap64(n)
#define prefetch(address)	__builtin_prefetch(address)
#define roundup_pow_of_two(n)	(2UL << ilog2((n) - 1))
#define round_down(n, step)	((n) & ~((step) - 1))
#define DIV_ROUND_UP(a, b)	howmany(a, b)
#define div64_u64(a, b)		((u64)(a) / (u64)(b))

/* The caller and the engine are one process, so there is nothing to keep secret. */
#define array_index_nospec(index, size)	(index)

#define ERR_PTR(err)	((void *)(intptr_t)(err))
#define PTR_ERR(ptr)	((intptr_t)(ptr))
#define IS_ERR(ptr)	unlikely((uintptr_t)(ptr) > (uintptr_t)-4096)

/* The engine's pages need not be the size of the machine's. */
#define TW_PAGE_SIZE	4096UL
#define tw_zalloc(size)	calloc(1, size)
#define tw_free		free

typedef s64 __attribute__((__may_alias__, __aligned__(8))) atomic64_t;

#define atomic64_read(v)		__atomic_load_n(v, __ATOMIC_RELAXED)
#define atomic64_set(v, n)		__atomic_store_n(v, n, __ATOMIC_RELAXED)
#define atomic64_set_release(v, n)	__atomic_store_n(v, n, __ATOMIC_RELEASE)
#define atomic64_xchg(v, n)		__atomic_exchange_n(v, n, __ATOMIC_SEQ_CST)
#define READ_ONCE(x)			__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, n)		__atomic_store_n(&(x), n, __ATOMIC_RELAXED)
#define smp_mb				__sync_synchronize

static inline void tw_no_trace(u64 wheel, ...)
{
}

#define trace_twheel_add		tw_no_trace
#define trace_twheel_cancel		tw_no_trace
#define trace_twheel_cascade		tw_no_trace
#define trace_twheel_expire		tw_no_trace
#define trace_twheel_visit		tw_no_trace
#define trace_twheel_add_enabled()	false
#define trace_twheel_expire_enabled()	false
#define trace_twheel_visit_enabled()	false

#define BITS_TO_LONGS(bits)	howmany(bits, LONG_BIT)

static inline void __set_bit(size_t bit, unsigned long *map)
{
	map[bit / LONG_BIT] |= 1UL << bit % LONG_BIT;
}

static inline void __clear_bit(size_t bit, unsigned long *map)
{
	map[bit / LONG_BIT] &= ~(1UL << bit % LONG_BIT);
}

/* No bit at or above @size is set. */
static inline size_t find_next_bit(const unsigned long *map, size_t size, size_t from)
{
	for (; from < size; from += LONG_BIT - from % LONG_BIT) {
		unsigned long rest = map[from / LONG_BIT] >> from % LONG_BIT;

		if (rest)
			return from + __builtin_ctzl(rest);
	}
	return size;
}

#define find_first_bit(map, size)	find_next_bit(map, size, 0)

static inline unsigned int bitmap_weight(const unsigned long *map, size_t size)
{
	unsigned int weight = 0;

	for (size_t i = 0; i < BITS_TO_LONGS(size); i++)
		weight += __builtin_popcountl(map[i]);
	return weight;
}

struct list_head {
	struct list_head *next, *prev;
};

static inline void tw_link(struct list_head *prev, struct list_head *next)
{
	prev->next = next;
	next->prev = prev;
}

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	tw_link(head, head);
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add(struct list_head *link, struct list_head *after)
{
	tw_link(link, after->next);
	tw_link(after, link);
}

static inline void list_add_tail(struct list_head *link, struct list_head *head)
{
	list_add(link, head->prev);
}

static inline void list_del(struct list_head *link)
{
	tw_link(link->prev, link->next);
}

static inline void list_del_init(struct list_head *link)
{
	list_del(link);
	INIT_LIST_HEAD(link);
}

#define list_first_entry(head, type, member)	container_of((head)->next, type, member)
#define list_next_entry(item, member)	container_of((item)->member.next, typeof(*(item)), member)
#define list_prev_entry(item, member)	container_of((item)->member.prev, typeof(*(item)), member)

#define list_for_each_entry(item, head, member)					\
	for (const struct list_head *at = (head)->next;				\
	     at != (head) && (item = container_of(at, typeof(*item), member));	\
	     at = at->next)

#endif /* TW_HOSTED_H */
