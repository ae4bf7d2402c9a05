// SPDX-License-Identifier: MIT
/* A C++ timer that its destructor cancels, and a loop that survives a callback's exception. */

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>

#include "example.h"

class Timer {
public:
	Timer(twheel_dispatcher *dispatcher, std::function<void()> action)
		: action(std::move(action))
	{
		TRY(twheel_timer_new(&timer, dispatcher, run, this));
	}

	/* This waits for a callback on another thread, so the action never outlives us. */
	~Timer()
	{
		twheel_timer_free(timer);
	}

	/* The library holds our address. */
	Timer(const Timer &) = delete;
	Timer &operator=(const Timer &) = delete;

	void start(std::chrono::nanoseconds delay)
	{
		TRY(twheel_timer_start(timer, delay.count(), 0));
	}

private:
	static void run(twheel_timer *, void *self, uint64_t)
	{
		static_cast<Timer *>(self)->action();
	}

	std::function<void()> action;
	twheel_timer *timer;
};

int main(int argc, char **argv)
{
	using std::chrono::milliseconds;
	twheel_options options = {};
	twheel_dispatcher *dispatcher;
	bool done = false;

	options.backend = chosen_backend(argv);
	must_open(twheel_dispatcher_open(&dispatcher, &options));
	/* Declared before the timers, so that it is closed after they are freed. */
	std::unique_ptr<twheel_dispatcher, void (*)(twheel_dispatcher *)>
		owner(dispatcher, twheel_dispatcher_close);

	Timer failing(dispatcher, [] { throw std::runtime_error("request timed out"); });
	Timer last(dispatcher, [&] { done = true; });

	failing.start(milliseconds(20));
	{
		Timer abandoned(dispatcher, [] { puts("this timer is out of scope"); });

		abandoned.start(milliseconds(10));
	}
	last.start(milliseconds(30));

	while (!done) {
		try {
			TRY(twheel_dispatch(dispatcher, TWHEEL_FOREVER));
		} catch (const std::exception &error) {
			printf("caught: %s\n", error.what());
		}
	}
	puts("done");
	return 0;
}
