// SPDX-License-Identifier: GPL-2.0

#include "throw.h"

void throw_exception(twheel_timer *timer, void *arg, uint64_t count)
{
	throw CAUGHT;
}

int dispatch_and_catch(twheel_dispatcher *dispatcher)
{
	try {
		return twheel_dispatch(dispatcher, 0);
	} catch (int thrown) {
		return thrown;
	}
}
