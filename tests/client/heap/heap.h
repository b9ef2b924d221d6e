/* These topics replace malloc and its kin, so they can see, refuse and damage what the unchanged module
 * allocates. */
#pragma once

#include "client.h"

enum { MOST_BLOCKS = 1024 };

struct block {
    uint64_t *words;
    size_t count;
    /* How many allocations the module made before this one. */
    size_t serial;
};

struct blocks {
    size_t count;
    struct block list[MOST_BLOCKS];
};

/* Asked before each allocation in this thread. True refuses it. */
extern _Thread_local bool (*before_allocation)(bool by_powm);
/* Shown each block that anyone frees or resizes. */
extern void (*before_free)(struct block block, bool by_powm);
/* The module's allocations so far, and their bytes. */
extern size_t next_serial, bytes_allocated;

/* The module's live blocks from that serial on that hold numbers, and no pointer to another block. */
struct blocks numbers_since(size_t serial);
/* The blocks that hold the same numbers as one of the others, or if `wanted` is false, the rest. */
struct blocks alike(const struct blocks *blocks, const struct blocks *others, bool wanted);
/* The bytes of all its live blocks. */
size_t bytes_held(void);
bool holds(const uint64_t *words, size_t count, uint64_t word);
/* The second lowest word of one of the key's numbers. */
uint64_t word_of(const EVP_PKEY *key, const char *name);
/* An imported key that has never been used. */
EVP_PKEY *fresh(const char *file);
