// CUDA's memory driver. It is loaded on demand, and while it is loaded the nvidia driver cannot be unloaded.
#include "stand_in.h"

static const struct file_operations node_operations = {.owner = THIS_MODULE};
static int major;

static int __init load(void) {
    major = nvidia_card ? register_chrdev(0, "nvidia-uvm", &node_operations) : -ENODEV;
    return min(major, 0);
}

static void __exit unload(void) {
    unregister_chrdev(major, "nvidia-uvm");
}
module_init(load);
module_exit(unload);
