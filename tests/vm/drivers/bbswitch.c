// /proc/acpi/bbswitch. Like the real one it reports success for a request that it ignores. Unlike it, it lets
// the card come back on when the system resumes, as some firmware does.
#include "stand_in.h"

#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/suspend.h>

static bool stuck;
module_param(stuck, bool, 0644);

static struct pci_dev* card;

static int show(struct seq_file* file, void* unused) {
    seq_printf(file, "%s %s\n", pci_name(card), board_card_has_power ? "ON" : "OFF");
    return 0;
}

static int open(struct inode* node, struct file* file) {
    return single_open(file, show, NULL);
}

static ssize_t write(struct file* file, const char __user* data, size_t size, loff_t* offset) {
    char request[8] = "";

    if (copy_from_user(request, data, min(size, sizeof request - 1)))
        return -EFAULT;
    if (!stuck && strstarts(request, "ON"))
        board_card_has_power = true;
    if (!stuck && strstarts(request, "OFF") && !card->driver)
        board_card_has_power = false;
    return size;
}

static int on_system_sleep(struct notifier_block* block, unsigned long event, void* unused) {
    if (event == PM_POST_SUSPEND)
        board_card_has_power = true;
    return NOTIFY_OK;
}

static const struct proc_ops operations = {
    .proc_open = open,
    .proc_read = seq_read,
    .proc_write = write,
    .proc_release = single_release,
};
static struct notifier_block system_sleep = {.notifier_call = on_system_sleep};

static int __init load(void) {
    card = pci_get_domain_bus_and_slot(0, 1, PCI_DEVFN(0, 0));
    proc_create("acpi/bbswitch", 0664, NULL, &operations);
    return register_pm_notifier(&system_sleep);
}

static void __exit unload(void) {
    unregister_pm_notifier(&system_sleep);
    remove_proc_entry("acpi/bbswitch", NULL);
    board_card_has_power = true;
    pci_dev_put(card);
}
module_init(load);
module_exit(unload);
