// The discrete GPU under NVIDIA's driver. Opening /dev/nvidia0 wakes it and keeps it awake; a write to the
// descriptor stands for a client that has gone idle. Reading its "information" file wakes it too.
#include "stand_in.h"

#include <linux/delay.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

enum { major = 195, control_minor = 255 };

static uint NVreg_DynamicPowerManagement = 2; // Leaves it to udev rules to allow runtime PM.
static uint resume_ms;
static bool runtime_d3 = true;
static bool refuse_probe;
module_param(NVreg_DynamicPowerManagement, uint, 0);
module_param(resume_ms, uint, 0644);
module_param(runtime_d3, bool, 0);
module_param(refuse_probe, bool, 0);

struct pci_dev* nvidia_card;
EXPORT_SYMBOL(nvidia_card);

static bool can_sleep(void) {
    return runtime_d3 && NVreg_DynamicPowerManagement != 0;
}

static int open_node(struct inode* node, struct file* file) {
    if (iminor(node) == control_minor)
        return 0;
    if (iminor(node) != 0 || !nvidia_card)
        return -ENODEV;
    file->private_data = &nvidia_card->dev;
    return pm_runtime_resume_and_get(file->private_data);
}

static int drop_reference(struct inode* node, struct file* file) {
    if (file->private_data)
        let_card_idle(file->private_data);
    file->private_data = NULL;
    return 0;
}

static ssize_t go_idle(struct file* file, const char __user* data, size_t size, loff_t* offset) {
    drop_reference(NULL, file);
    return size;
}

static const struct file_operations node_operations = {
    .owner = THIS_MODULE,
    .open = open_node,
    .write = go_idle,
    .release = drop_reference,
};

static int show_information(struct seq_file* file, void* unused) {
    pm_runtime_get_sync(&nvidia_card->dev);
    seq_printf(file,
               "Model: \t\t NVIDIA GeForce RTX 3050 Laptop GPU\n"
               "GPU UUID: \t GPU-00000000-1111-2222-3333-444444444444\n"
               "Bus Location: \t %s\nDevice Minor: \t 0\n",
               pci_name(nvidia_card));
    let_card_idle(&nvidia_card->dev);
    return 0;
}

static int show_power(struct seq_file* file, void* unused) {
    const char* status = can_sleep() ? "Enabled (fine-grained)" : runtime_d3 ? "Disabled" : "Not supported";

    seq_printf(file, "Runtime D3 status:          %s\nVideo Memory:               Off\n", status);
    return 0;
}

static int show_parameters(struct seq_file* file, void* unused) {
    seq_printf(file, "DynamicPowerManagement: %u\n", NVreg_DynamicPowerManagement);
    return 0;
}

static int probe(struct pci_dev* card, const struct pci_device_id* id) {
    const int error = refuse_probe || !board_card_has_power ? -EIO : pcim_enable_device(card);
    struct proc_dir_entry* directory;

    if (error)
        return error;
    nvidia_card = card;
    directory = proc_mkdir(pci_name(card), proc_mkdir("driver/nvidia/gpus", NULL));
    proc_create_single("information", 0444, directory, show_information);
    proc_create_single("power", 0444, directory, show_power);
    if (can_sleep())
        start_runtime_pm(&card->dev);
    return 0;
}

static void remove(struct pci_dev* card) {
    remove_proc_subtree("driver/nvidia/gpus", NULL);
    if (can_sleep())
        stop_runtime_pm(&card->dev);
    nvidia_card = NULL;
}

static int suspend(struct device* card) {
    return 0;
}

static int resume(struct device* card) {
    msleep(resume_ms);
    pm_runtime_mark_last_busy(card);
    return 0;
}

static const struct dev_pm_ops power = {SET_RUNTIME_PM_OPS(suspend, resume, NULL)};
static const struct pci_device_id ids[] = {{PCI_VDEVICE(NVIDIA, 0x25a2)}, {}};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver stand_in = {
    .name = KBUILD_MODNAME,
    .id_table = ids,
    .probe = probe,
    .remove = remove,
    .driver.pm = &power,
    .driver.suppress_bind_attrs = true,
};

static void nvidia_exit(void) {
    unregister_chrdev(major, "nvidia");
    remove_proc_subtree("driver/nvidia", NULL);
}

static void __exit nvidia_unload(void) {
    pci_unregister_driver(&stand_in);
    nvidia_exit();
}

static int __init nvidia_load(void) {
    int error = register_chrdev(major, "nvidia", &node_operations);

    if (error)
        return error;
    proc_create_single("params", 0444, proc_mkdir("driver/nvidia", NULL), show_parameters);
    error = pci_register_driver(&stand_in);
    if (error)
        nvidia_exit();
    return error;
}
module_init(nvidia_load);
module_exit(nvidia_unload);
MODULE_VERSION("550.163.01");
