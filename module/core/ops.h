/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Adding and cancelling, for callers that come by ioctl. */
#ifndef TW_OPS_H
#define TW_OPS_H

#include "engine.h"

unsigned int tw_engine_apply(struct tw_engine *engine, struct twheel_op *ops, unsigned int count,
			     s64 offset);
bool tw_engine_clear(struct tw_engine *engine, u32 *number);

#endif /* TW_OPS_H */
