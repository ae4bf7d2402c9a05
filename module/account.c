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
#include "share.h"

static unsigned int max_user_wheels = 4096;
module_param(max_user_wheels, uint, 0644);
MODULE_PARM_DESC(max_user_wheels, "Wheels that one user may have (default: 4096)");

static unsigned int max_user_mb;
module_param(max_user_mb, uint, 0644);
MODULE_PARM_DESC(max_user_mb, "MiB that one user's wheels may take (default: 1/8 of low memory)");

static unsigned int max_total_mb;
module_param(max_total_mb, uint, 0644);
MODULE_PARM_DESC(max_total_mb, "MiB that all users but root may take (default: 1/2 of low memory)");

/* Exists while anything is charged to it. */
struct tw_account {
	struct hlist_node node;
	kuid_t uid;
	unsigned int wheels;
	u64 bytes;
	struct tw_share share;
};

static DEFINE_HASHTABLE(tw_accounts, 6);
static DEFINE_MUTEX(tw_accounts_lock);
/* Of all accounts but root's. */
static u64 tw_total_bytes;

/* The OOM killer cannot see this memory, so the defaults leave most of it to others. */
void __init tw_account_init(void)
{
	unsigned long low_mb;
	struct sysinfo info;

	si_meminfo(&info);
	low_mb = (info.totalram - info.totalhigh) / (SZ_1M / PAGE_SIZE);
	if (!max_user_mb)
		max_user_mb = low_mb / 8;
	if (!max_total_mb)
		max_total_mb = low_mb / 2;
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
		tw_share_setup(&account->share);
		hash_add(tw_accounts, &account->node, __kuid_val(uid));
	}
	return account;
}

static bool tw_account_is_root(const struct tw_account *account)
{
	return uid_eq(account->uid, GLOBAL_ROOT_UID);
}

static bool tw_account_over_cap(const struct tw_account *account)
	__must_hold(&tw_accounts_lock)
{
	if (account->bytes > (u64)READ_ONCE(max_user_mb) * SZ_1M)
		return true;
	return !tw_account_is_root(account) &&
	       tw_total_bytes > (u64)READ_ONCE(max_total_mb) * SZ_1M;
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
	if (!tw_account_is_root(account))
		tw_total_bytes += bytes;
	if (wheels && account->wheels > READ_ONCE(max_user_wheels))
		err = -EMFILE;
	else if (tw_account_over_cap(account))
		err = -EDQUOT;
	mutex_unlock(&tw_accounts_lock);

	if (!err)
		return account;
	tw_account_uncharge(account, wheels, bytes);
	return ERR_PTR(err);
}

void tw_account_uncharge(struct tw_account *account, unsigned int wheels, size_t bytes)
{
	bool unused;

	mutex_lock(&tw_accounts_lock);
	account->wheels -= wheels;
	account->bytes -= bytes;
	if (!tw_account_is_root(account))
		tw_total_bytes -= bytes;
	unused = !account->bytes;
	if (unused)
		hash_del(&account->node);
	mutex_unlock(&tw_accounts_lock);

	if (unused) {
		tw_share_destroy(&account->share);
		kfree(account);
	}
}

struct tw_share *tw_account_share(struct tw_account *account)
{
	return &account->share;
}

/* A zeroed page, charged to the caller's account and cgroup, or an ERR_PTR(). */
void *tw_account_alloc_page(void)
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
	return page_address(page);
}

/* @memory may be NULL. */
void tw_account_free_page(void *memory)
{
	struct page *page;

	if (!memory)
		return;
	page = virt_to_page(memory);
	tw_account_uncharge((struct tw_account *)page_private(page), 0, PAGE_SIZE);
	set_page_private(page, 0);
	__free_page(page);
}
