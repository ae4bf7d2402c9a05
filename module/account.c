// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever causes an allocation pays for it, not whoever made the wheel. Otherwise
 * a writer to one shared wheel could starve all of its owner's other wheels.
 */

#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/user_namespace.h>

#include "account.h"
#include "core/env.h"

static unsigned int max_user_wheels = 4096;
module_param(max_user_wheels, uint, 0644);
MODULE_PARM_DESC(max_user_wheels, "Wheels that one user may have (default: 4096)");

static unsigned int max_user_mb;
module_param(max_user_mb, uint, 0644);
MODULE_PARM_DESC(max_user_mb, "MiB that one user's wheels may take (default: half of RAM)");

/* Exists while anything is charged to it. */
struct tw_account {
	struct hlist_node node;
	kuid_t uid;
	unsigned int wheels;
	u64 bytes;
};

static DEFINE_HASHTABLE(tw_accounts, 6);
static DEFINE_MUTEX(tw_accounts_lock);

void __init tw_account_init(void)
{
	if (!max_user_mb)
		max_user_mb = totalram_pages() / 2 / (SZ_1M / PAGE_SIZE);
}

/* A user namespace's many uids all count as the one user who made it. */
static kuid_t tw_paying_user(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_uid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		uid = ns->owner;
	return uid;
}

static struct tw_account *tw_account_find(kuid_t uid)
	__must_hold(&tw_accounts_lock)
{
	struct tw_account *account;

	hash_for_each_possible(tw_accounts, account, node, __kuid_val(uid))
		if (uid_eq(account->uid, uid))
			return account;

	/* Not charged to a cgroup: reclaim in one would hold up every user. */
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		account->uid = uid;
		hash_add(tw_accounts, &account->node, __kuid_val(uid));
	}
	return account;
}

/* Charge the caller. Returns the account to uncharge later, or an ERR_PTR(). */
struct tw_account *tw_account_charge(unsigned int wheels, size_t bytes)
{
	struct tw_account *account;
	int err = 0;

	mutex_lock(&tw_accounts_lock);
	account = tw_account_find(tw_paying_user());
	if (!account) {
		mutex_unlock(&tw_accounts_lock);
		return ERR_PTR(-ENOMEM);
	}
	account->wheels += wheels;
	account->bytes += bytes;
	if (wheels && account->wheels > READ_ONCE(max_user_wheels))
		err = -EMFILE;
	else if (account->bytes > (u64)READ_ONCE(max_user_mb) * SZ_1M)
		err = -EDQUOT;
	mutex_unlock(&tw_accounts_lock);

	if (!err)
		return account;
	tw_account_uncharge(account, wheels, bytes);
	return ERR_PTR(err);
}

void tw_account_uncharge(struct tw_account *account, unsigned int wheels, size_t bytes)
{
	mutex_lock(&tw_accounts_lock);
	account->wheels -= wheels;
	account->bytes -= bytes;
	if (!account->bytes) {
		hash_del(&account->node);
		kfree(account);
	}
	mutex_unlock(&tw_accounts_lock);
}

/* A zeroed page, charged to the caller's account and cgroup, or an ERR_PTR(). */
struct page *tw_account_alloc_page(void)
{
	struct tw_account *account = tw_account_charge(0, PAGE_SIZE);
	struct page *page;

	if (IS_ERR(account))
		return ERR_CAST(account);
	page = alloc_page(TW_GFP);
	if (!page) {
		tw_account_uncharge(account, 0, PAGE_SIZE);
		return ERR_PTR(-ENOMEM);
	}
	set_page_private(page, (unsigned long)account);
	return page;
}

void tw_account_free_page(struct page *page)
{
	tw_account_uncharge((struct tw_account *)page_private(page), 0, PAGE_SIZE);
	set_page_private(page, 0);
	put_page(page);
}
