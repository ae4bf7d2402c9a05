/* SPDX-License-Identifier: GPL-2.0 */
/* The per-user caps on wheels and on memory. */
#ifndef TW_ACCOUNT_H
#define TW_ACCOUNT_H

#include <linux/types.h>

struct tw_account;
struct page;

void tw_account_init(void);
struct tw_account *tw_account_charge(unsigned int wheels, size_t bytes);
void tw_account_uncharge(struct tw_account *account, unsigned int wheels, size_t bytes);
struct page *tw_account_alloc_page(void);
void tw_account_free_page(struct page *page);

#endif /* TW_ACCOUNT_H */
