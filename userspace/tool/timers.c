// SPDX-License-Identifier: MIT

#include <errno.h>

#include "report.h"
#include "text.h"
#include "timers.h"
#include "wheel.h"

#define OTHER_CONDITIONS \
	(TWHEEL_IF_PENDING | TWHEEL_IF_EARLIER | TWHEEL_IF_NOT_DUE | TWHEEL_IF_DEADLINE)

static const char *failed_condition(int result)
{
	switch (-result) {
	case ENOENT:
		return "is not pending";
	case EEXIST:
		return "is pending already";
	case EALREADY:
		return "is due no later already";
	case ESTALE:
		return "has another deadline";
	case ETIME:
		return "is due already";
	default:
		return NULL;
	}
}

static enum status apply(const struct wheel *wheel, struct twheel_op op, uint16_t opcode,
			 uint16_t flags)
{
	int result;

	if (op.flags & TWHEEL_ABSOLUTE && !wheel_is_realtime(wheel))
		quit(STATUS_ERROR,
		     "%s: --at needs a wheel created with --clock realtime, and this one's clock is %s; create such a wheel, or give a duration",
		     wheel->name, format_clock(wheel->info.settings.clock));
	op.opcode = opcode;
	op.flags |= flags;
	result = twheel_apply(wheel->handle, &op);
	if (result == -ESTALE && op.flags == TWHEEL_RENEW)
		quit(STATUS_NO, "%s: key %" PRIu64 " has not been taken: see \"twheel move\"",
		     wheel->name, op.key);
	if (failed_condition(result))
		quit(STATUS_NO, "%s: key %" PRIu64 " %s", wheel->name, op.key,
		     failed_condition(result));
	if (result == -EINVAL && flags & TWHEEL_RENEW)
		quit(STATUS_ERROR, "%s: key %" PRIu64 " has no lease: see \"twheel move\"",
		     wheel->name, op.key);
	check(wheel->name, result);
	return STATUS_YES;
}

/* Is this add a worker's heartbeat: one more of the same lease, on a job that it has taken? */
static bool extends_a_lease(const struct wheel *wheel, const struct twheel_op *op)
{
	struct twheel_entry entry;

	if (op->flags != (TWHEEL_LEASE | TWHEEL_IF_DEADLINE) || op->time_ns != op->period_ns ||
	    !check(wheel->name, twheel_query(wheel->handle, op->key, &entry)))
		return false;
	return entry.flags & TWHEEL_ENTRY_LEASE && entry.period_ns == op->period_ns &&
	       entry.attempts;
}

enum status command_add(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, 0);
	struct twheel_op op = request->op;

	if (op.flags & TWHEEL_IF_ABSENT && op.flags & OTHER_CONDITIONS)
		quit(STATUS_ERROR, "--if-absent goes with no other condition");
	if (extends_a_lease(&wheel, &op)) {
		op.flags = TWHEEL_IF_DEADLINE | TWHEEL_RENEW;
		op.period_ns = 0;
	}
	return apply(&wheel, op, TWHEEL_OP_ADD, 0);
}

enum status command_move(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, 0);

	return apply(&wheel, request->op, TWHEEL_OP_ADD, TWHEEL_MOVE);
}

enum status command_renew(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, 0);

	if (request->op.time_ns <= 0)
		quit(STATUS_ERROR, "a lease must be longer than 0: see \"twheel move\"");
	return apply(&wheel, request->op, TWHEEL_OP_ADD, TWHEEL_RENEW);
}

/* Is this cancel a loop's acknowledgment of one run of a periodic job? */
static bool acknowledges_a_period(const struct wheel *wheel, const struct twheel_op *op)
{
	struct twheel_entry entry;

	if (!(op->flags & TWHEEL_IF_DEADLINE) ||
	    !check(wheel->name, twheel_query(wheel->handle, op->key, &entry)))
		return false;
	return entry.period_ns && !(entry.flags & TWHEEL_ENTRY_LEASE) && entry.attempts &&
	       op->if_deadline < entry.deadline;
}

enum status command_cancel(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, 0);

	if (acknowledges_a_period(&wheel, &request->op)) {
		warning("%s: key %" PRIu64 " is periodic and goes on; a cancel without --if-deadline ends it",
			wheel.name, request->op.key);
		return STATUS_YES;
	}
	return apply(&wheel, request->op, TWHEEL_OP_CANCEL, TWHEEL_IF_PENDING);
}
