/* SPDX-License-Identifier: GPL-2.0 */
/* The per-user caps on wheels and on memory, and each user's share of the processor. */
#ifndef TW_ACCOUNT_H
#define TW_ACCOUNT_H

#include <linux/types.h>

struct tw_account;
struct tw_share;

void tw_account_init(void);
struct tw_account *tw_account_charge(unsigned int wheels, size_t bytes);
void tw_account_uncharge(struct tw_account *account, unsigned int wheels, size_t bytes);
struct tw_share *tw_account_share(struct tw_account *account);
void *tw_account_alloc_page(void);
void tw_account_free_page(void *memory);

#endif /* TW_ACCOUNT_H */
