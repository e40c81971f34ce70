#pragma once

#include <pthread.h>

// As pthread_create, but the thread blocks every signal: those are for the host's own threads.
int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                 void *argument);

// How many the calling thread may run on.
int usable_cores(void);
