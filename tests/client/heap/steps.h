/* One operation of each kind on keys that have never been used. */
#pragma once

#include "heap.h"

enum { STEPS = DH_DERIVE + 1 };
/* More uses than it takes to earn a fixed-base table. */
enum { MANY = 48 };

/* Loads the keys, and finds the right answers with other copies of them. */
void prepare_steps(const char *rsa_file);
/* False for an error. Ends the run if a result is wrong. The hook is in force during the operation. */
bool try_step(enum operation operation, bool (*hook)(bool by_powm));
/* Runs the function in a child process, and returns its result. */
bool in_child(bool (*work)(void));
