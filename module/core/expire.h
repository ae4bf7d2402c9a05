/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Moving timers down the wheel and into the ready queue. */
#ifndef TW_EXPIRE_H
#define TW_EXPIRE_H

#include "engine.h"

void tw_engine_run(struct tw_engine *engine, int budget);

#endif /* TW_EXPIRE_H */
